/* Detector descriptions: the JSON files of data/, which are built in, and the user's own. */
#ifndef HR_DETECTORS_H
#define HR_DETECTORS_H

#include "offload/kind.h"

typedef struct {
    const char *name;
    const unsigned char *text;
} hr_builtin_detector;

/* Generated from data/. Ends with {0}. */
extern const hr_builtin_detector hr_builtin_detectors[];

/* The JSON text, or NULL. */
const char *hr_builtin_description(const char *name);
const char *hr_description_for(const char *chain, const char *name); /* the chain's own, if there are several */

/* Reads a built-in description or a file, checks that it is for this kind of chain, and lays the preset over it:
 * objects are merged, and anything else is replaced. The result is whole: it has no "based_on" and no "presets", and
 * under the preset "reference" its "settings" have the chain's reference_settings. Free it with json_decref.
 * `stand_in` is NULL, or what the file held when a record was made of it. */
hepreco_status hr_load_description(const hr_kind *kind, const char *detector, const json_t *stand_in,
                                   const char *preset, json_t **description, hr_error *error);

#endif

/* How the TrackML challenge names its layers, modules and files. */
#ifndef HR_TRACKML_NAMES_H
#define HR_TRACKML_NAMES_H

#include <stdbool.h>
#include <stdint.h>

enum { HR_MM_PER_CM = 10 };

bool hr_is_trackml_pixel_volume(int32_t volume);

/* The barrel, the discs at +z, then those at -z, each going outward. -1 if there is no such layer. */
int32_t hr_trackml_layer(int32_t volume, int32_t layer_id);

/* From 0, by layer and module_id. -1 if the layer has no such module. */
int32_t hr_trackml_module(int32_t layer, int32_t module_id);

/* The digits of "event000021000-hits.csv", or NULL. */
const char *hr_trackml_number(const char *path);

/* Finds "-<ending>.csv" of the same event as `path`, whose number starts at `digits`, in a buffer of PATH_MAX. */
bool hr_find_trackml_sibling(char *sibling, const char *path, const char *digits, const char *ending);

#endif

/* How the TrackML challenge names its layers, modules and files. */
#ifndef HR_IO_TRACKML_NAMES_H
#define HR_IO_TRACKML_NAMES_H

#include <stdbool.h>
#include <stdint.h>

enum { HR_MM_PER_CM = 10 };

bool hr_is_trackml_pixel_volume(int32_t volume);

/* The barrel, the discs at +z, then those at -z, each going outward. -1 if there is no such layer. */
int32_t hr_trackml_layer(int32_t volume, int32_t layer_id);

/* From 0, by layer and module_id. -1 if the layer has no such module. */
int32_t hr_trackml_module(int32_t layer, int32_t module_id);

/* The number in a name such as "event000021000-hits.csv", or else `otherwise`. */
int64_t hr_trackml_number(const char *path, int64_t otherwise);

/* Finds the file of another kind, such as "truth", that has the same events as `path`, in a buffer of PATH_MAX. Its
 * name has that word in place of the one for the kind of `path`. */
bool hr_find_trackml_sibling(char *sibling, const char *path, const char *kind);

#endif

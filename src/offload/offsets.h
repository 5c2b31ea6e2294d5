/* The middle step of "count, scan, fill" over a whole device. */
#ifndef HR_OFFSETS_H
#define HR_OFFSETS_H

#include "offload/launch.h"

/* Turns n counts into n + 1 offsets, in place, and returns their total: 0 if the stream has failed.
 * If the total passes INT32_MAX, the offsets are not usable. */
int64_t HR_NAME(hr_offsets)(hr_stream *stream, int32_t *counts, int32_t n);

void HR_NAME(hr_fill_ints)(hr_stream *stream, int32_t *array, int32_t n, int32_t value);

#endif

/* Pixel tracks and vertices against the truth. docs/detectors.md defines the scores. */
#ifndef HR_VALIDATE_PIXEL_H
#define HR_VALIDATE_PIXEL_H

#include "validate/scorer.h"

typedef struct {
    double score_pt, score_radius;
    int32_t score_layers;
} hr_pixel_score_settings;

/* The truth is "hits" and "particles", in this order; the result is "tracks". */
extern const hr_scorer hr_pixel_scorer;

#endif

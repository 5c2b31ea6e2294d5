/* ITS tracks and vertices against the truth. docs/its.md defines the scores. */
#ifndef HR_VALIDATE_ITS_H
#define HR_VALIDATE_ITS_H

#include "validate/scorer.h"

typedef struct {
    double score_pt, score_distance;
} hr_its_score_settings;

/* The truth is "clusters", "particles" and perhaps "vertices"; the results are "tracks" and perhaps "vertices". */
extern const hr_scorer hr_its_scorer;

#endif

/* ITS tracks and vertices against the truth. docs/workbench.md defines the scores. */
#ifndef HR_VALIDATE_ITS_H
#define HR_VALIDATE_ITS_H

#include "validate/scorer.h"
#include "validate/truth.h"

typedef struct {
    double score_pt, score_distance;
} hr_its_score_settings;

extern const hr_match_rule hr_its_match_rule;

/* The truth is "clusters", "particles" and perhaps "vertices"; the results are "tracks", and perhaps "vertices"
 * and the "refused" ROFs, which are left out. */
extern const hr_scorer hr_its_scorer;

#endif

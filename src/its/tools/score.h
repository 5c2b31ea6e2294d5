/* ITS tracks and vertices against the truth. docs/workbench.md defines the scores. */
#ifndef HR_ITS_TOOLS_SCORE_H
#define HR_ITS_TOOLS_SCORE_H

#include "io/scorer.h"
#include "tools/figures.h"
#include "tools/samples.h"
#include "tools/truth.h"

typedef struct {
    double score_pt, score_distance;
} hr_its_score_settings;

extern const hr_match_rule hr_its_match_rule;

/* The truth is "clusters", "particles" and perhaps "vertices"; the results are "tracks", and perhaps "vertices"
 * and the "refused" ROFs, which are left out. */
extern const hr_scorer hr_its_scorer;

#endif

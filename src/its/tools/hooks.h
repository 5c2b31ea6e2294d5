/* The ITS tracker's parts of hr_its_tools. */
#ifndef HR_ITS_TOOLS_HOOKS_H
#define HR_ITS_TOOLS_HOOKS_H

#include "tools/explainer.h"
#include "tools/figures.h"
#include "tools/truth.h"

extern const hr_explainer hr_its_explainer;

typedef struct {
    double score_pt, score_distance;
} hr_its_score_settings;

extern const hr_match_rule hr_its_match_rule;

/* The truth is "clusters", "particles" and perhaps "vertices"; the results are "tracks", and perhaps "vertices"
 * and the "refused" ROFs, which are left out. */
extern const hr_scorer hr_its_scorer;

#endif

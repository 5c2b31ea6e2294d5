/* Why no tuple matches a particle. */
#ifndef HR_PIXEL_TOOLS_EXPLAIN_PATHS_H
#define HR_PIXEL_TOOLS_EXPLAIN_PATHS_H

#include "pixel/tools/probe.h"
#include "pixel/tools/true_tracks.h"
#include "tools/explainer.h"

/* Sets the stage, and the cut that fails the probe with its value and limit. False if the probe passes. */
bool hr_blame_cut(const hr_probe *probe, const char *stage, hr_explanation *explanation);

/* Sets the explanation's place to `before`, and the layers and numbers of n hits. */
void hr_name_place(hr_explanation *explanation, const char *before, const hr_hits *hits, const int32_t *hit, int32_t n);

/* Finds the path of min_hits through the particle's hits that the fewest cuts block, and blames the earliest of them.
 * False if nothing blocks it; `path`, of HR_MAX_LAYERS, then has its hits. */
bool hr_blame_path(const hr_pixel_config *config, const hr_hits *hits, const hr_particle *particle, int32_t *path,
                   hr_explanation *explanation);

#endif

/* The pages' own cuts for one object, which `explain` and `tune` try. */
#ifndef HR_PIXEL_CUTS_H
#define HR_PIXEL_CUTS_H

#include "pixel/event.h"

/* Every variant gives the same answer, so code that is compiled once calls the plainest one that is built. */
#if HR_HAS_BASE
#define HR_PLAINEST(name) HR_SUFFIX(name, base)
#elif HR_HAS_NEON
#define HR_PLAINEST(name) HR_SUFFIX(name, neon)
#elif HR_HAS_V3
#define HR_PLAINEST(name) HR_SUFFIX(name, v3)
#else
#define HR_PLAINEST(name) HR_SUFFIX(name, v4)
#endif

/* The hits are in the slots 0, 1 and 2, of arrays so long that the widest lanes can be read there. */
enum { HR_FEW_SLOTS = 3 + 16 };
typedef bool hr_doublet_test(const hr_active_pair *pair, const hr_binned_hits *few);
typedef bool hr_connection_test(const hr_pixel_config *config, const hr_binned_hits *few);

typedef float hr_cost_function(const hr_pixel_config *config, const hr_hits *hits, const int32_t *hit, int32_t n_hits,
                               const hr_fits_by_tuple *fits, int32_t t);
typedef int32_t hr_grade_function(const hr_pixel_settings *cuts, const hr_fits_by_tuple *fits, int32_t t,
                                  int32_t n_hits, float cost);

/* Of all the stages' names, libhepreco-tools may call these alone. */
#pragma GCC visibility push(default)
hr_doublet_test HR_PLAINEST(hr_is_doublet);
hr_connection_test HR_PLAINEST(hr_is_connection);
hr_cost_function HR_PLAINEST(hr_track_cost);
hr_grade_function HR_PLAINEST(hr_grade_fit);
#pragma GCC visibility pop

#endif

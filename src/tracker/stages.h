/* The tracker's stages, in order: each one's table, its function, its options (see options.c), its name, its columns
 * and the tables that it needs. The search up to the tuples runs once for each round; see stages.c. */
#ifndef HR_TRACKER_STAGES_H
#define HR_TRACKER_STAGES_H

#include "tracker/tables.h"

#define HR_TRACKER_MADE_FROM(table) .needs = HR_BIT(HR_TRACKER_HITS) | HR_BIT(HR_TRACKER_##table)

// clang-format off
#define HR_TRACKER_STAGES(X) \
    X(HR_TRACKER_SEEDS, hr_tracker_find_seeds, HR_NO_OPTIONS, "seeds", HR_COLUMNS(HR_TRACKER_SEED_COLUMNS), \
      .needs = HR_BIT(HR_TRACKER_HITS)) \
    X(HR_TRACKER_CANDIDATES, hr_tracker_follow_seeds, CANDIDATE_OPTIONS, "candidates", \
      HR_COLUMNS(HR_TRACKER_LIST_COLUMNS), HR_TRACKER_MADE_FROM(SEEDS)) \
    X(HR_TRACKER_TUPLES, hr_tracker_order_tuples, HR_NO_OPTIONS, "tuples", HR_COLUMNS(HR_TRACKER_LIST_COLUMNS), \
      HR_TRACKER_MADE_FROM(CANDIDATES)) \
    X(HR_TRACKER_TRACKS, hr_tracker_fit, HR_NO_OPTIONS, "tracks", HR_COLUMNS(HR_TRACKER_TRACK_COLUMNS), \
      HR_TRACKER_MADE_FROM(TUPLES), .is_result = true) \
    X(HR_TRACKER_VERTICES, hr_tracker_find_vertices, VERTEX_OPTIONS, "vertices", \
      HR_COLUMNS(HR_FITTED_VERTEX_COLUMNS), .needs = HR_BIT(HR_TRACKER_TRACKS), .is_result = true)
// clang-format on

#endif

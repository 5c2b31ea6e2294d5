/* The ITS chain's stages, in order: each one's table, its function, its options (see options.c), its name, its columns
 * and the tables that it needs. Those from the tracklets on run once for each iteration; see passes.c. */
#ifndef HR_ITS_STAGES_H
#define HR_ITS_STAGES_H

#include "its/tables.h"

/* The vertices place the beam, and so decide the order of the clusters and of all that is made from them. */
#define HR_ITS_MADE_FROM(tables)                                                                                       \
    .needs = HR_BIT(HR_ITS_CLUSTERS) | (tables), .uses = HR_BIT(HR_ITS_VERTICES), .brings = HR_BIT(HR_ITS_REFUSED)

#define HR_ITS_ADAPTIVE_TABLES (HR_BIT(HR_ITS_ADAPTIVE_VERTICES) | HR_BIT(HR_ITS_ADAPTIVE_LINKS))

// clang-format off
#define HR_ITS_STAGES(X) \
    X(HR_ITS_VERTICES, hr_its_find_vertices, VERTEX_OPTIONS, "vertices", HR_COLUMNS(HR_ITS_VERTEX_COLUMNS), \
      .needs = HR_BIT(HR_ITS_CLUSTERS), .is_result = true, .event_position = 5) \
    X(HR_ITS_TRACKLETS, hr_its_find_tracklets, TRACKLET_OPTIONS, "tracklets", HR_COLUMNS(HR_ITS_TUPLE_COLUMNS), \
      HR_ITS_MADE_FROM(HR_BIT(HR_ITS_VERTICES)), .event_position = 3) \
    X(HR_ITS_CELLS, hr_its_find_cells, CELL_OPTIONS, "cells", HR_COLUMNS(HR_ITS_CELL_COLUMNS), \
      HR_ITS_MADE_FROM(HR_BIT(HR_ITS_TRACKLETS)), .event_position = 3) \
    X(HR_ITS_NEIGHBOURS, hr_its_find_neighbours, HR_NO_OPTIONS, "neighbours", HR_COLUMNS(HR_ITS_TUPLE_COLUMNS), \
      HR_ITS_MADE_FROM(HR_BIT(HR_ITS_CELLS)), .event_position = 3) \
    X(HR_ITS_ROADS, hr_its_find_roads, ROAD_OPTIONS, "roads", HR_COLUMNS(HR_ITS_ROAD_COLUMNS), \
      HR_ITS_MADE_FROM(HR_BIT(HR_ITS_CELLS) | HR_BIT(HR_ITS_NEIGHBOURS)), .event_position = 3) \
    X(HR_ITS_FITS, hr_its_fit_roads, FIT_OPTIONS, "fits", HR_COLUMNS(HR_ITS_FIT_COLUMNS), \
      HR_ITS_MADE_FROM(HR_BIT(HR_ITS_ROADS)), .event_position = 3) \
    X(HR_ITS_TRACKS, hr_its_select_tracks, TRACK_OPTIONS, "tracks", HR_COLUMNS(HR_ITS_TRACK_COLUMNS), \
      .needs = HR_BIT(HR_ITS_CLUSTERS) | HR_BIT(HR_ITS_FITS), .uses = HR_BIT(HR_ITS_VERTICES), \
      .brings = HR_BIT(HR_ITS_REFUSED) | HR_ITS_ADAPTIVE_TABLES, .is_result = true, .event_position = 9)
// clang-format on

#endif

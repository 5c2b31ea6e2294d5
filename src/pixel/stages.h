/* The pixel chain's stages, in order: table, function, options, name, columns and needs.
 * Each function is in the file of the stage's name, its options are in options.c, and its columns in tables.h. */
#ifndef HR_PIXEL_STAGES_H
#define HR_PIXEL_STAGES_H

#include "pixel/tables.h"

#define HR_NEEDS(table) HR_BIT(HR_PIXEL_##table)

// clang-format off
#define HR_PIXEL_STAGES(X) \
    X(HR_PIXEL_DIGIS, hr_decode_digis, DIGI_OPTIONS, "digis", HR_COLUMNS(HR_DIGI_COLUMNS), \
      .needs = HR_NEEDS(RAW), .brings = HR_NEEDS(ERRORS)) \
    X(HR_PIXEL_CLUSTERS, hr_find_clusters, CLUSTER_OPTIONS, "clusters", HR_COLUMNS(HR_CLUSTER_COLUMNS), \
      .needs = HR_NEEDS(DIGIS)) \
    X(HR_PIXEL_HITS, hr_place_hits, HIT_OPTIONS, "hits", HR_COLUMNS(HR_HIT_COLUMNS), \
      .needs = HR_NEEDS(CLUSTERS)) \
    X(HR_PIXEL_DOUBLETS, hr_find_doublets, DOUBLET_OPTIONS, "doublets", HR_COLUMNS(HR_DOUBLET_COLUMNS), \
      .needs = HR_NEEDS(HITS)) \
    X(HR_PIXEL_CONNECTIONS, hr_find_connections, CONNECTION_OPTIONS, "connections", HR_COLUMNS(HR_CONNECTION_COLUMNS), \
      .needs = HR_NEEDS(HITS) | HR_NEEDS(DOUBLETS)) \
    X(HR_PIXEL_TUPLES, hr_find_tuples, TUPLE_OPTIONS, "tuples", HR_COLUMNS(HR_TUPLE_COLUMNS), \
      .needs = HR_NEEDS(HITS) | HR_NEEDS(CONNECTIONS), .labelled_column = "quality", .labels = qualities) \
    X(HR_PIXEL_FITS, hr_fit_tuples, FIT_OPTIONS, "fits", HR_COLUMNS(HR_FIT_COLUMNS), \
      .needs = HR_NEEDS(HITS) | HR_NEEDS(TUPLES)) \
    X(HR_PIXEL_TRACKS, hr_select_tracks, TRACK_OPTIONS, "tracks", HR_COLUMNS(HR_TRACK_COLUMNS), .is_result = true, \
      .needs = HR_NEEDS(HITS) | HR_NEEDS(TUPLES) | HR_NEEDS(FITS), .labelled_column = "quality", .labels = qualities) \
    X(HR_PIXEL_VERTICES, hr_find_vertices, VERTEX_OPTIONS, "vertices", HR_COLUMNS(HR_VERTEX_COLUMNS), .is_result = true, \
      .needs = HR_NEEDS(TRACKS), .brings = HR_NEEDS(ADAPTIVE_VERTICES) | HR_NEEDS(ADAPTIVE_LINKS))
// clang-format on

#endif

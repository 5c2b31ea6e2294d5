/* The ITS chain's tables, which docs/its.md describes. An event is a time frame. */
#ifndef HR_ITS_TABLES_H
#define HR_ITS_TABLES_H

#include "physics/vertex_tables.h"

enum {
    HR_ITS_CLUSTERS,
    HR_ITS_VERTICES,
    HR_ITS_TRACKLETS,
    HR_ITS_CELLS,
    HR_ITS_NEIGHBOURS,
    HR_ITS_ROADS,
    HR_ITS_FITS,
    HR_ITS_TRACKS,
    HR_ITS_REFUSED,
    HR_ITS_ADAPTIVE_VERTICES,
    HR_ITS_ADAPTIVE_LINKS,
    HR_ITS_N_TABLES
};

enum { HR_ITS_MASK, HR_ITS_N_CONDITIONS };

// clang-format off
#define HR_ITS_CLUSTER_COLUMNS(X) \
    X(I32, rof, HR_REQUIRED) X(I32, cluster, HR_OPTIONAL) X(I32, layer, HR_REQUIRED) \
    X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED) X(F32, alpha, HR_REQUIRED) \
    X(F32, var_y, HR_REQUIRED) X(F32, cov_yz, HR_OPTIONAL) X(F32, var_z, HR_REQUIRED)

#define HR_ITS_VERTEX_COLUMNS(X) \
    X(I32, rof, HR_REQUIRED) X(I32, vertex, HR_OPTIONAL) X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) \
    X(F32, z, HR_REQUIRED) X(I32, contributors, HR_OPTIONAL) X(I32, upc, HR_OPTIONAL)

#define HR_ITS_PARAMETERS(X, at) \
    X(F32, at##x, HR_WRITTEN) X(F32, at##alpha, HR_WRITTEN) X(F32, at##y, HR_REQUIRED) X(F32, at##z, HR_REQUIRED) \
    X(F32, at##snp, HR_REQUIRED) X(F32, at##tgl, HR_REQUIRED) X(F32, at##qpt, HR_REQUIRED)

#define HR_ITS_STATE(X, at) HR_ITS_PARAMETERS(X, at) \
    X(F32, at##c0, HR_REQUIRED) X(F32, at##c1, HR_REQUIRED) X(F32, at##c2, HR_REQUIRED) X(F32, at##c3, HR_REQUIRED) \
    X(F32, at##c4, HR_REQUIRED) X(F32, at##c5, HR_REQUIRED) X(F32, at##c6, HR_REQUIRED) X(F32, at##c7, HR_REQUIRED) \
    X(F32, at##c8, HR_REQUIRED) X(F32, at##c9, HR_REQUIRED) X(F32, at##c10, HR_REQUIRED) \
    X(F32, at##c11, HR_REQUIRED) X(F32, at##c12, HR_REQUIRED) X(F32, at##c13, HR_REQUIRED) \
    X(F32, at##c14, HR_REQUIRED)

/* Every table of candidates starts with these; all its further columns are floats. */
#define HR_ITS_TUPLE_COLUMNS(X) X(I32, rof, HR_WRITTEN) X(I32, iteration, HR_OPTIONAL) X(LIST, hits, HR_REQUIRED)
#define HR_ITS_CELL_COLUMNS(X) HR_ITS_TUPLE_COLUMNS(X) X(F32, chi2, HR_REQUIRED) HR_ITS_STATE(X, in_)
#define HR_ITS_ROAD_COLUMNS(X) HR_ITS_TUPLE_COLUMNS(X) X(F32, chi2, HR_REQUIRED) HR_ITS_PARAMETERS(X, in_)
#define HR_ITS_FIT_COLUMNS(X) HR_ITS_CELL_COLUMNS(X) HR_ITS_STATE(X, out_)

#define HR_ITS_TRACK_COLUMNS(X) \
    X(I32, rof, HR_WRITTEN) X(I32, track, HR_WRITTEN) X(I32, charge, HR_WRITTEN) X(F32, pt, HR_WRITTEN) \
    X(F32, eta, HR_WRITTEN) X(F32, phi, HR_WRITTEN) X(F32, chi2, HR_WRITTEN) X(I32, n_hits, HR_WRITTEN) \
    X(LIST, hits, HR_WRITTEN) X(I32, iteration, HR_WRITTEN) X(I32, last_rof, HR_WRITTEN) X(I32, shared, HR_WRITTEN) \
    HR_ITS_STATE(X, in_) HR_ITS_STATE(X, out_)

#define HR_ITS_REFUSED_COLUMNS(X) X(I32, rof, HR_WRITTEN) X(I32, n_clusters, HR_WRITTEN) X(I32, limit, HR_WRITTEN)
#define HR_ITS_MASK_COLUMNS(X) X(I32, rof, HR_REQUIRED)

#define HR_ITS_ODD_VARIANCE \
    "is, like all in its time frame, far from the square of the layer's \"resolution\": it must be a variance in cm^2, not mm^2"

/* What can be wrong with the input: name, table, column, text. */
#define HR_ITS_FAULTS(X) \
    X(HR_ITS_BAD_ROF, HR_ITS_CLUSTERS, "rof", "is negative") \
    X(HR_ITS_BAD_LAYER, HR_ITS_CLUSTERS, "layer", "is not a layer of this detector") \
    X(HR_ITS_BAD_X, HR_ITS_CLUSTERS, "x", "is not a position within 100 m") \
    X(HR_ITS_BAD_Y, HR_ITS_CLUSTERS, "y", "is not a position within 100 m") \
    X(HR_ITS_BAD_Z, HR_ITS_CLUSTERS, "z", "is not a position within 100 m") \
    X(HR_ITS_FAR_FROM_LAYER, HR_ITS_CLUSTERS, "layer", "is far from this cluster: is it the right detector, and are the units cm?") \
    X(HR_ITS_LAYER_FROM_ONE, HR_ITS_CLUSTERS, "layer", "is one more than the layer on which this cluster lies: layers count from 0") \
    X(HR_ITS_CLUSTER_IN_MM, HR_ITS_CLUSTERS, "layer", "has a tenth of this cluster's radius: positions must be in cm, not mm") \
    X(HR_ITS_FAR_Z, HR_ITS_CLUSTERS, "z", "is far beyond the end of its layer: it must be in cm, not mm") \
    X(HR_ITS_ALPHA_FACES_AWAY, HR_ITS_CLUSTERS, "alpha", "points away from this cluster: it must be the azimuth of the sensor's outward normal, in radians") \
    X(HR_ITS_ODD_VAR_Y, HR_ITS_CLUSTERS, "var_y", HR_ITS_ODD_VARIANCE) \
    X(HR_ITS_ODD_VAR_Z, HR_ITS_CLUSTERS, "var_z", HR_ITS_ODD_VARIANCE) \
    X(HR_ITS_BAD_ALPHA, HR_ITS_CLUSTERS, "alpha", "is not an angle in radians, from -2 pi to 2 pi") \
    X(HR_ITS_BAD_VAR_Y, HR_ITS_CLUSTERS, "var_y", "is not a variance above 0") \
    X(HR_ITS_BAD_VAR_Z, HR_ITS_CLUSTERS, "var_z", "is not a variance above 0") \
    X(HR_ITS_BAD_COV_YZ, HR_ITS_CLUSTERS, "cov_yz", "is too large for var_y and var_z") \
    X(HR_ITS_REPEATED_CLUSTER, HR_ITS_CLUSTERS, "cluster", "appears twice in one time frame") \
    X(HR_ITS_BAD_VERTEX_ROF, HR_ITS_VERTICES, "rof", "is negative") \
    X(HR_ITS_BAD_CONTRIBUTORS, HR_ITS_VERTICES, "contributors", "is below 1") \
    X(HR_ITS_BAD_VERTEX_X, HR_ITS_VERTICES, "x", "is not a position inside the first layer: it must be in cm") \
    X(HR_ITS_BAD_VERTEX_Y, HR_ITS_VERTICES, "y", "is not a position inside the first layer: it must be in cm") \
    X(HR_ITS_BAD_VERTEX_Z, HR_ITS_VERTICES, "z", "is not a position within 100 m: it must be in cm") \
    X(HR_ITS_VERTICES_IN_MM, HR_ITS_VERTICES, NULL, "the vertices are in mm, not cm: the clusters point to a tenth of their z") \
    X(HR_ITS_VERTICES_IN_M, HR_ITS_VERTICES, NULL, "the vertices are in m, not cm: the clusters point to 100 times their z") \
    X(HR_ITS_VERTICES_LATE, HR_ITS_VERTICES, NULL, "the vertices' rof is one more than that of the clusters that point to them") \
    X(HR_ITS_VERTICES_EARLY, HR_ITS_VERTICES, NULL, "the vertices' rof is one less than that of the clusters that point to them") \
    X(HR_ITS_DEAD_LAYER, -1, NULL, "one of the three inner layers has no cluster, so no vertex and no track can be found: give the vertices")
// clang-format on

#define HR_ITS_FAULT_NAME(name, table, column, text) name,
typedef enum { HR_ITS_FAULTS(HR_ITS_FAULT_NAME) HR_ITS_N_FAULTS } hr_its_fault;

HR_DECLARE_TABLE(hr_its_cluster_rows, HR_ITS_CLUSTER_COLUMNS)
HR_DECLARE_TABLE(hr_its_vertex_rows, HR_ITS_VERTEX_COLUMNS)
HR_DECLARE_TABLE(hr_its_tuple_rows, HR_ITS_TUPLE_COLUMNS)
HR_DECLARE_TABLE(hr_its_track_rows, HR_ITS_TRACK_COLUMNS)
HR_DECLARE_TABLE(hr_its_refused_rows, HR_ITS_REFUSED_COLUMNS)

enum { HR_ITS_TUPLE_WIDTH = 3, HR_ITS_STATE_WIDTH = 22 }; /* columns */

#endif

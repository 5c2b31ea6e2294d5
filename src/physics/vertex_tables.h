/* The tables of the adaptive fit's vertices, which all chains share. */
#ifndef HR_VERTEX_TABLES_H
#define HR_VERTEX_TABLES_H

#include "core/schema.h"

// clang-format off
#define HR_FITTED_VERTEX_COLUMNS(X) \
    X(I32, vertex, HR_WRITTEN) X(F32, x, HR_WRITTEN) X(F32, y, HR_WRITTEN) X(F32, z, HR_WRITTEN) \
    X(I32, n_tracks, HR_WRITTEN) X(F32, sum_pt2, HR_WRITTEN) X(F32, chi2, HR_WRITTEN) X(F32, ndf, HR_WRITTEN) \
    X(F32, var_x, HR_WRITTEN) X(F32, cov_xy, HR_WRITTEN) X(F32, var_y, HR_WRITTEN) \
    X(F32, cov_xz, HR_WRITTEN) X(F32, cov_yz, HR_WRITTEN) X(F32, var_z, HR_WRITTEN) X(LIST, tracks, HR_WRITTEN)

#define HR_ROF_VERTEX_COLUMNS(X) HR_FITTED_VERTEX_COLUMNS(X) X(I32, rof, HR_WRITTEN)

#define HR_VERTEX_LINK_COLUMNS(X) \
    X(I32, track, HR_WRITTEN) X(I32, vertex, HR_WRITTEN) X(F32, weight, HR_WRITTEN) \
    X(F32, tip, HR_WRITTEN) X(F32, zip, HR_WRITTEN)
// clang-format on

HR_DECLARE_TABLE(hr_fitted_vertex_rows, HR_ROF_VERTEX_COLUMNS) /* `rof` is NULL in a table without it */
HR_DECLARE_TABLE(hr_vertex_link_rows, HR_VERTEX_LINK_COLUMNS)

/* For a chain that has vertices of its own, and these by an option: its two schemas, and that option. */
#define HR_ADAPTIVE_SCHEMAS(vertices, links, columns)                                                                  \
    [vertices] = {"adaptive_vertices", HR_COLUMNS(columns), .option = "adaptive_vertices"},                            \
    [links] = {"adaptive_links", HR_COLUMNS(HR_VERTEX_LINK_COLUMNS), .option = "adaptive_vertices"}
#define HR_ADAPTIVE_MEANING "also fit vertices in x, y and z, for the tables adaptive_vertices and adaptive_links"

#endif

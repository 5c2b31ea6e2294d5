/* The pixel chain's tables. docs/pixel.md describes the columns. Hits are named by their `hit` numbers. */
#ifndef HR_PIXEL_TABLES_H
#define HR_PIXEL_TABLES_H

#include "physics/vertex_tables.h"
#include "pixel/readout.h"

enum {
    HR_PIXEL_RAW,
    HR_PIXEL_ERRORS,
    HR_PIXEL_DIGIS,
    HR_PIXEL_CLUSTERS,
    HR_PIXEL_HITS,
    HR_PIXEL_DOUBLETS,
    HR_PIXEL_CONNECTIONS,
    HR_PIXEL_TUPLES,
    HR_PIXEL_FITS,
    HR_PIXEL_TRACKS,
    HR_PIXEL_VERTICES,
    HR_PIXEL_ADAPTIVE_VERTICES,
    HR_PIXEL_ADAPTIVE_LINKS,
    HR_PIXEL_N_TABLES
};

enum {
    HR_PIXEL_MODULES,
    HR_PIXEL_FEDS,
    HR_PIXEL_CABLING,
    HR_PIXEL_GAINS,
    HR_PIXEL_GAIN_SCALE,
    HR_PIXEL_ESTIMATOR,
    HR_PIXEL_BEAM_SPOT,
    HR_PIXEL_N_CONDITIONS
};

typedef enum { HR_BAD, HR_DUPLICATE, HR_LOOSE, HR_STRICT, HR_TIGHT, HR_HIGH_PURITY } hr_quality;

// clang-format off
#define HR_HIT_COLUMNS(X) \
    X(I32, hit, HR_OPTIONAL) X(I32, module, HR_OPTIONAL) X(I32, layer, HR_OPTIONAL) \
    X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED) \
    X(F32, var_x, HR_OPTIONAL) X(F32, var_y, HR_OPTIONAL) \
    X(I32, size_x, HR_WRITTEN) X(I32, size_y, HR_OPTIONAL) X(I32, charge, HR_WRITTEN) \
    X(F32, v_xx, HR_EXTRA) X(F32, v_xy, HR_EXTRA) X(F32, v_yy, HR_EXTRA) \
    X(F32, v_xz, HR_EXTRA) X(F32, v_yz, HR_EXTRA) X(F32, v_zz, HR_EXTRA) \
    X(F32, var_r, HR_EXTRA) X(F32, var_z, HR_EXTRA) \
    X(F32, beam_x, HR_EXTRA) X(F32, beam_y, HR_EXTRA) X(F32, beam_z, HR_EXTRA)

#define HR_DOUBLET_COLUMNS(X) X(I32, inner, HR_REQUIRED) X(I32, outer, HR_REQUIRED) X(I32, pair, HR_WRITTEN)

#define HR_CONNECTION_COLUMNS(X) X(I32, inner, HR_REQUIRED) X(I32, middle, HR_REQUIRED) X(I32, outer, HR_REQUIRED)

#define HR_TUPLE_COLUMNS(X) \
    X(I32, tuple, HR_OPTIONAL) X(I32, quality, HR_OPTIONAL) X(I32, n_hits, HR_WRITTEN) X(LIST, hits, HR_REQUIRED)

#define HR_COVARIANCE_COLUMNS(X, role) \
    X(F32, var_phi, role) X(F32, var_tip, role) X(F32, var_q_over_pt, role) X(F32, var_cot_theta, role) \
    X(F32, var_zip, HR_REQUIRED) X(F32, cov_phi_tip, role) X(F32, cov_phi_q, role) X(F32, cov_tip_q, role) \
    X(F32, cov_cot_zip, role)

/* What a fit gives. chi2 is for each degree of freedom; its two parts are totals. */
#define HR_FIT_VALUES(X) \
    X(F32, pt, HR_REQUIRED) X(F32, eta, HR_REQUIRED) X(F32, phi, HR_REQUIRED) X(F32, tip, HR_REQUIRED) \
    X(F32, zip, HR_REQUIRED) X(F32, chi2, HR_REQUIRED) X(F32, q_over_pt, HR_REQUIRED) X(F32, cot_theta, HR_REQUIRED) \
    HR_COVARIANCE_COLUMNS(X, HR_REQUIRED) X(F32, chi2_circle, HR_REQUIRED) X(F32, chi2_line, HR_REQUIRED)

#define HR_FIT_COLUMNS(X) X(I32, tuple, HR_REQUIRED) X(I32, charge, HR_WRITTEN) HR_FIT_VALUES(X)

#define HR_TRACK_COLUMNS(X) \
    X(I32, track, HR_OPTIONAL) X(I32, quality, HR_OPTIONAL) X(I32, charge, HR_WRITTEN) X(F32, pt, HR_REQUIRED) \
    X(F32, eta, HR_WRITTEN) X(F32, phi, HR_WRITTEN) X(F32, tip, HR_WRITTEN) X(F32, zip, HR_REQUIRED) \
    X(F32, chi2, HR_WRITTEN) X(I32, n_hits, HR_OPTIONAL) X(LIST, hits, HR_WRITTEN) X(I32, vertex, HR_WRITTEN) \
    X(I32, tuple, HR_WRITTEN) X(F32, q_over_pt, HR_WRITTEN) X(F32, cot_theta, HR_WRITTEN) \
    HR_COVARIANCE_COLUMNS(X, HR_WRITTEN) X(I32, n_layers, HR_OPTIONAL)

#define HR_VERTEX_COLUMNS(X) \
    X(I32, vertex, HR_WRITTEN) X(F32, z, HR_WRITTEN) X(F32, z_err, HR_WRITTEN) X(I32, n_tracks, HR_WRITTEN) \
    X(F32, sum_pt2, HR_WRITTEN) X(F32, chi2, HR_WRITTEN) X(LIST, tracks, HR_WRITTEN)

#define HR_MODULE_COLUMNS(X) \
    X(I32, module, HR_REQUIRED) X(I32, layer, HR_REQUIRED) \
    X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED) \
    X(F32, ux, HR_REQUIRED) X(F32, uy, HR_REQUIRED) X(F32, uz, HR_REQUIRED) \
    X(F32, vx, HR_REQUIRED) X(F32, vy, HR_REQUIRED) X(F32, vz, HR_REQUIRED)
// clang-format on

HR_DECLARE_TABLE(hr_hit_rows, HR_HIT_COLUMNS)
HR_DECLARE_TABLE(hr_doublet_rows, HR_DOUBLET_COLUMNS)
HR_DECLARE_TABLE(hr_connection_rows, HR_CONNECTION_COLUMNS)
HR_DECLARE_TABLE(hr_tuple_rows, HR_TUPLE_COLUMNS)
HR_DECLARE_TABLE(hr_fit_rows, HR_FIT_COLUMNS)
HR_DECLARE_TABLE(hr_track_rows, HR_TRACK_COLUMNS)
HR_DECLARE_TABLE(hr_vertex_rows, HR_VERTEX_COLUMNS)
HR_DECLARE_TABLE(hr_module_rows, HR_MODULE_COLUMNS)

#endif

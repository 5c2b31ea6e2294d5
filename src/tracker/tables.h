/* The tracker's tables, which docs/tracker.md describes. Hits are named by their `hit` numbers. */
#ifndef HR_TRACKER_TABLES_H
#define HR_TRACKER_TABLES_H

#include "physics/vertex_tables.h"

enum {
    HR_TRACKER_HITS,
    HR_TRACKER_SEEDS,
    HR_TRACKER_CANDIDATES,
    HR_TRACKER_TUPLES,
    HR_TRACKER_TRACKS,
    HR_TRACKER_VERTICES,
    HR_TRACKER_N_TABLES
};

enum { HR_TRACKER_FIELD_MAP, HR_TRACKER_N_CONDITIONS };

// clang-format off
#define HR_TRACKER_HIT_COLUMNS(X) \
    X(I32, hit, HR_OPTIONAL) X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED) \
    X(F32, var_rphi, HR_OPTIONAL) X(F32, var_r, HR_OPTIONAL) X(F32, var_z, HR_OPTIONAL)

/* Seeds, candidates and tuples. */
#define HR_TRACKER_LIST_COLUMNS(X) \
    X(I32, round, HR_OPTIONAL) X(F32, likelihood, HR_OPTIONAL) X(I32, n_hits, HR_WRITTEN) X(LIST, hits, HR_REQUIRED)
#define HR_TRACKER_SEED_COLUMNS(X) HR_TRACKER_LIST_COLUMNS(X) X(F32, curvature, HR_OPTIONAL)

#define HR_TRACKER_TRACK_COLUMNS(X) \
    X(I32, track, HR_OPTIONAL) X(I32, charge, HR_WRITTEN) X(F32, pt, HR_WRITTEN) X(F32, eta, HR_WRITTEN) \
    X(F32, phi, HR_REQUIRED) X(F32, tip, HR_REQUIRED) X(F32, zip, HR_REQUIRED) X(F32, chi2, HR_WRITTEN) \
    X(I32, n_hits, HR_WRITTEN) X(LIST, hits, HR_WRITTEN) X(I32, vertex, HR_WRITTEN) \
    X(F32, q_over_pt, HR_REQUIRED) X(F32, cot_theta, HR_REQUIRED) \
    X(F32, var_phi, HR_WRITTEN) X(F32, var_tip, HR_REQUIRED) X(F32, var_q_over_pt, HR_WRITTEN) \
    X(F32, var_cot_theta, HR_WRITTEN) X(F32, var_zip, HR_REQUIRED) X(F32, cov_phi_tip, HR_WRITTEN) \
    X(F32, cov_phi_q, HR_WRITTEN) X(F32, cov_tip_q, HR_WRITTEN) X(F32, cov_cot_zip, HR_WRITTEN) \
    X(F32, cov_phi_cot, HR_WRITTEN) X(F32, cov_phi_zip, HR_WRITTEN) X(F32, cov_tip_cot, HR_WRITTEN) \
    X(F32, cov_tip_zip, HR_OPTIONAL) X(F32, cov_q_cot, HR_WRITTEN) X(F32, cov_q_zip, HR_WRITTEN) \
    X(F32, first_px, HR_WRITTEN) X(F32, first_py, HR_WRITTEN) X(F32, first_pz, HR_WRITTEN) \
    X(I32, n_fitted_hits, HR_WRITTEN) X(I32, round, HR_WRITTEN) X(F32, likelihood, HR_WRITTEN) \
    X(F32, vertex_weight, HR_WRITTEN) X(F32, vertex_tip, HR_WRITTEN) X(F32, vertex_zip, HR_WRITTEN)

#define HR_TRACKER_MAP_COLUMNS(X) \
    X(F32, r, HR_OPTIONAL) X(F32, x, HR_OPTIONAL) X(F32, y, HR_OPTIONAL) X(F32, z, HR_REQUIRED) \
    X(F32, br, HR_OPTIONAL) X(F32, bx, HR_OPTIONAL) X(F32, by, HR_OPTIONAL) X(F32, bz, HR_REQUIRED)

/* What can be wrong with the input: name, table, column, text. */
#define HR_TRACKER_FAULTS(X) \
    X(HR_TRACKER_BAD_X, HR_TRACKER_HITS, "x", "is not a position within 100 m") \
    X(HR_TRACKER_BAD_Y, HR_TRACKER_HITS, "y", "is not a position within 100 m") \
    X(HR_TRACKER_BAD_Z, HR_TRACKER_HITS, "z", "is not a position within 100 m") \
    X(HR_TRACKER_ON_NO_LAYER, HR_TRACKER_HITS, "hit", "is on no layer: is it the right detector, in the right units?") \
    X(HR_TRACKER_BAD_VAR_RPHI, HR_TRACKER_HITS, "var_rphi", "is not a variance from 0 to 100 cm2") \
    X(HR_TRACKER_BAD_VAR_R, HR_TRACKER_HITS, "var_r", "is not a variance from 0 to 100 cm2") \
    X(HR_TRACKER_BAD_VAR_Z, HR_TRACKER_HITS, "var_z", "is not a variance from 0 to 100 cm2") \
    X(HR_TRACKER_REPEATED_HIT, HR_TRACKER_HITS, "hit", "appears twice in one event") \
    X(HR_TRACKER_BAD_SEED, HR_TRACKER_SEEDS, NULL, "it needs three different hits of its event, and a round of the detector's") \
    X(HR_TRACKER_BAD_CANDIDATE, HR_TRACKER_CANDIDATES, NULL, "it needs 3 to 255 different hits of its event, and a round of the detector's") \
    X(HR_TRACKER_BAD_TUPLE, HR_TRACKER_TUPLES, NULL, "it needs 3 to 255 different hits of its event") \
    X(HR_TRACKER_CROWDED, -1, NULL, "it has more than max_cell_hits hits in one place")
// clang-format on

#define HR_TRACKER_FAULT_NAME(name, table, column, text) name,
typedef enum { HR_TRACKER_FAULTS(HR_TRACKER_FAULT_NAME) HR_TRACKER_N_FAULTS } hr_tracker_fault;

HR_DECLARE_TABLE(hr_tracker_hit_rows, HR_TRACKER_HIT_COLUMNS)
HR_DECLARE_TABLE(hr_tracker_list_rows, HR_TRACKER_SEED_COLUMNS)
HR_DECLARE_TABLE(hr_tracker_track_rows, HR_TRACKER_TRACK_COLUMNS)
HR_DECLARE_TABLE(hr_tracker_map_rows, HR_TRACKER_MAP_COLUMNS)

#endif

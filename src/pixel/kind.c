/* The pixel chain, as src/chain sees it. */
#include "pixel/config.h"
#include "pixel/faults.h"
#include "pixel/stages.h"

static const char *const qualities[] = {"bad", "duplicate", "loose", "strict", "tight", "high_purity", NULL};

#define LABEL(name, label, code) label,
static const char *const causes[] = {HR_RAW_CAUSES(LABEL) NULL};

static const hr_schema tables[HR_PIXEL_N_TABLES] = {
    [HR_PIXEL_RAW] = {"raw", HR_COLUMNS(HR_RAW_COLUMNS)},
    [HR_PIXEL_ERRORS] = {"errors", HR_COLUMNS(HR_ERROR_COLUMNS), .labelled_column = "cause", .labels = causes},
    HR_ADAPTIVE_SCHEMAS(HR_PIXEL_ADAPTIVE_VERTICES, HR_PIXEL_ADAPTIVE_LINKS, HR_FITTED_VERTEX_COLUMNS),
    HR_PIXEL_STAGES(HR_STAGE_SCHEMA)};

static const hr_schema conditions[HR_PIXEL_N_CONDITIONS] = {
    [HR_PIXEL_MODULES] = {"modules", HR_COLUMNS(HR_MODULE_COLUMNS)},
    [HR_PIXEL_FEDS] = {"feds", HR_COLUMNS(HR_FED_COLUMNS)},
    [HR_PIXEL_CABLING] = {"cabling", HR_COLUMNS(HR_CABLING_COLUMNS)},
    [HR_PIXEL_GAINS] = {"gains", HR_COLUMNS(HR_GAIN_COLUMNS)},
    [HR_PIXEL_GAIN_SCALE] = {"gain_scale", HR_COLUMNS(HR_GAIN_SCALE_COLUMNS)},
    [HR_PIXEL_ESTIMATOR] = {"estimator", HR_COLUMNS(HR_ESTIMATOR_COLUMNS)},
    [HR_PIXEL_BEAM_SPOT] = {"beam_spot", HR_COLUMNS(HR_BEAM_SPOT_COLUMNS)},
};

static const hr_fault faults[] = {HR_PIXEL_FAULTS(HR_FAULT)};

/* Patatrack's values of 2020, where the options' own defaults differ. */
static const char reference_settings[] =
    "{" HR_READOUT_REFERENCE "\"hard_pt_both_signs\": false, \"early_duplicates\": true,"
    "\"fit_as_4\": true, \"exact_fit\": false, \"chi2_cut\": \"cubic\", \"cleaning\": \"tip\","
    "\"rules\": \"2020\", \"skip_empty_layers\": false, \"long_track_allowance\": 0, \"hole_cost\": 0,"
    "\"prune_connections\": false, \"vertex_counts_layers\": false, \"vertex_max_pt\": 1e9, \"vertex_max_chi2\": 9, "
    "\"vertex_split_chi2\": 9, \"vertex_mend_error\": false}";

const hr_kind hr_pixel_kind = {
    .name = "pixel",
    .default_detector = "phase1",
    .tables = tables,
    .n_tables = HR_PIXEL_N_TABLES,
    .last_stage = HR_PIXEL_VERTICES,
    .conditions = conditions,
    .n_conditions = HR_PIXEL_N_CONDITIONS,
    .options = hr_pixel_options,
    .settings_bytes = sizeof(hr_pixel_settings),
    .reference_settings = reference_settings,
    .faults = faults,
    .cpu_batch_rows = 1,
    .gpu_batch_rows = 2200000,
    .gpu_streams = 16,
    .gpu_batches_at_work = 7,
    .prepare = hr_prepare_pixel,
};

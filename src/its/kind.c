/* The ITS chain, as src/chain sees it. */
#include "its/config.h"
#include "its/stages.h"

static const char *const limits[] = {"max_memory", "max_candidates", NULL};

static const hr_schema tables[HR_ITS_N_TABLES] = {
    [HR_ITS_CLUSTERS] = {"clusters", HR_COLUMNS(HR_ITS_CLUSTER_COLUMNS), .event_position = 10},
    [HR_ITS_REFUSED] =
        {"refused", HR_COLUMNS(HR_ITS_REFUSED_COLUMNS), .event_position = 2, .labelled_column = "limit",
         .labels = limits,
         .refusal = "even in pieces, its candidates pass max_memory or max_candidates: the table refused says which"},
    HR_ADAPTIVE_SCHEMAS(HR_ITS_ADAPTIVE_VERTICES, HR_ITS_ADAPTIVE_LINKS, HR_ROF_VERTEX_COLUMNS),
    HR_ITS_STAGES(HR_STAGE_SCHEMA)};

static const hr_schema conditions[HR_ITS_N_CONDITIONS] = {[HR_ITS_MASK] = {"mask", HR_COLUMNS(HR_ITS_MASK_COLUMNS)}};

static const hr_fault faults[] = {HR_ITS_FAULTS(HR_FAULT)};

/* O2 of October 2024. */
static const char reference_settings[] =
    "{\"vertex_separation\": 0, \"own_density\": false, \"mend_seed\": false, \"exact_levels\": true,"
    " \"mend_material\": false, \"linearise\": false, \"prior\": \"wide\", \"max_chi2\": 60,"
    " \"find_beam\": false, \"mend_vertexer\": false, \"retry_partners\": false, \"vertex_phi_cut\": 0.005,"
    " \"vertex_slope_cut\": 0.002, \"pair_cut\": 0.04, \"upc_phi_cut\": 0.015, \"upc_slope_cut\": 0.015,"
    " \"vertex_min_share\": 0, \"extend_tracks\": false,"
    " \"truncate_chi2\": true, \"exact_jacobians\": false, \"short_steps\": true, \"assume_pt\": true}";

const hr_kind hr_its_kind = {
    .name = "its",
    .default_detector = "its2",
    .tables = tables,
    .n_tables = HR_ITS_N_TABLES,
    .last_stage = HR_ITS_TRACKS,
    .conditions = conditions,
    .n_conditions = HR_ITS_N_CONDITIONS,
    .options = hr_its_options,
    .settings_bytes = sizeof(hr_its_settings),
    .reference_settings = reference_settings,
    .faults = faults,
    .threads_share_events = true,
    .gpu_batch_rows = 3000000,
    .gpu_streams = 6,
    .gpu_batches_at_work = 4,
    .prepare = hr_prepare_its,
};

/* The tracker, as src/chain sees it. */
#include "tracker/config.h"
#include "tracker/stages.h"

static const hr_schema tables[HR_TRACKER_N_TABLES] = {[HR_TRACKER_HITS] = {"hits", HR_COLUMNS(HR_TRACKER_HIT_COLUMNS)},
                                                      HR_TRACKER_STAGES(HR_STAGE_SCHEMA)};

static const hr_schema conditions[HR_TRACKER_N_CONDITIONS] = {
    [HR_TRACKER_FIELD_MAP] = {"field_map", HR_COLUMNS(HR_TRACKER_MAP_COLUMNS)}};

static const hr_fault faults[] = {HR_TRACKER_FAULTS(HR_FAULT)};

const hr_kind hr_tracker_kind = {
    .name = "tracker",
    .default_detector = "trackml",
    .tables = tables,
    .n_tables = HR_TRACKER_N_TABLES,
    .last_stage = HR_TRACKER_VERTICES,
    .conditions = conditions,
    .n_conditions = HR_TRACKER_N_CONDITIONS,
    .options = hr_tracker_options,
    .settings_bytes = sizeof(hr_tracker_settings),
    .reference_settings = "{}",
    .faults = faults,
    .gpu_batch_rows = 2000000,
    .gpu_streams = 12,
    .gpu_batches_at_work = 7,
    .prepare = hr_prepare_tracker,
};

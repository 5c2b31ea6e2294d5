/* The ECAL chain, as src/chain sees it. */
#include "ecal/stages.h"

static const hr_schema tables[HR_ECAL_N_TABLES] = {[HR_ECAL_DIGIS] = {"digis", HR_COLUMNS(HR_ECAL_DIGI_COLUMNS)},
                                                   HR_ECAL_STAGES(HR_STAGE_SCHEMA)};

const hr_option hr_ecal_options[] = {
    HR_ECAL_OPTION(parameters, HR_TEXT, "", "",
                   "a file like conditions.json, laid over the detector; --conditions sets it", 0, 0),
    HR_ECAL_STAGES(HR_STAGE_OPTIONS){0}};

/* What tables of conditions often have beside their constants: a row's number, and the crystal's place. */
static const char *const places[] = {
    "event", "index", "row",        "entry",      "run", "subdet", "ieta",         "iphi",         "ix", "iy",
    "iz",    "zside", "ieta_or_ix", "iphi_or_iy", "eta", "phi",    "hashed_index", "laser_region", NULL};

static const hr_schema conditions[HR_ECAL_N_CONDITIONS] = {
    [HR_ECAL_CHANNELS] = {"channels", HR_COLUMNS(HR_ECAL_CHANNEL_COLUMNS), .ignored = places},
    [HR_ECAL_COVARIANCES] = {"covariances", HR_COLUMNS(HR_ECAL_COVARIANCE_COLUMNS)},
    [HR_ECAL_LASER_TIMES] = {"laser_times", HR_COLUMNS(HR_ECAL_LASER_TIME_COLUMNS), .ignored = places},
};

static const hr_fault faults[] = {HR_ECAL_FAULTS(HR_FAULT)};

const hr_kind hr_ecal_kind = {
    .name = "ecal",
    .default_detector = "ecal",
    .tables = tables,
    .n_tables = HR_ECAL_N_TABLES,
    .last_stage = HR_ECAL_HITS,
    .conditions = conditions,
    .n_conditions = HR_ECAL_N_CONDITIONS,
    .options = hr_ecal_options,
    .settings_bytes = sizeof(hr_ecal_settings),
    .reference_settings = "{\"slew_correction\": false, \"correlation_time_const\": true, \"packed_time\": false,"
                          " \"laser_extrapolation\": \"unlimited\", \"unlisted_crystals\": \"trust\"}",
    .faults = faults,
    .cpu_batch_rows = 4096,
    .gpu_batch_rows = 1 << 20,
    .gpu_streams = 16,
    .gpu_batches_at_work = 8,
    .rows_are_independent = true,
    .prepare = hr_prepare_ecal,
};

#define SHARE(array, n)                                                                                                \
    if (setup->stream->calls && made->host.array)                                                                      \
    made->constants.array = hr_setup_share(setup, made->host.array, sizeof *made->host.array * (size_t)(n))

hepreco_status hr_prepare_ecal(hr_setup *setup, const void **config, hr_error *error)
{
    hr_ecal_config *made = hr_setup_take(setup, sizeof *made);
    if (!made)
        return hr_out_of_memory(error);
    made->host.settings = *(const hr_ecal_settings *)setup->settings;
    HR_TRY(hr_read_ecal_parameters(setup, made, error));
    HR_TRY(hr_read_ecal_conditions(setup, made, error));
    made->constants = made->host;
    SHARE(crystals, HEPRECO_ECAL_CRYSTALS);
    SHARE(gains, HEPRECO_ECAL_CRYSTALS);
    SHARE(calibrations, HEPRECO_ECAL_CRYSTALS);
    SHARE(lasers, HEPRECO_ECAL_CRYSTALS);
    SHARE(stamps, HEPRECO_ECAL_LASER_REGIONS + 1);
    SHARE(covariances, 2 + setup->conditions[HR_ECAL_COVARIANCES].n_rows);
    SHARE(correlations, 2 * 3);
    SHARE(bias, 2 * made->host.n_bias);
    *config = made;
    return HEPRECO_OK;
}

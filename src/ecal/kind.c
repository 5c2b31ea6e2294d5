/* The ECAL chain, as src/chain sees it. */
#include "ecal/config.h"

#define OPTION(name, type, ...) {#name, type, offsetof(hr_ecal_settings, name), __VA_ARGS__}
#define FLAG(name, fallback, meaning) OPTION(name, HR_FLAG, fallback, "", meaning, 0, 0)

const hr_option hr_ecal_options[] = {
    OPTION(parameters, HR_TEXT, "", "", "a file like conditions.json, laid over the detector; --conditions sets it", 0,
           0),
    OPTION(crossings, HR_TEXT, "", "", "those that are fitted, such as -4,-2,0,2,4; by default the detector's", 0, 0),
    FLAG(amplitude_error, "false", "add the columns amplitude_error and energy_error, from two more fits"),
    FLAG(prefit, "false", "try the in-time pulse alone first, and keep that if its chi2 is below prefit_max_chi2"),
    FLAG(dynamic_pedestal, "false", "fit the pedestal too, unless the gain switches"),
    OPTION(pedestal_uncertainty, HR_FLOAT, "0", "counts", "common to all samples of a gain", 0, 4096),
    FLAG(full_gain_noise, "false", "each sample has the noise of its own gain, not that of sample 5"),
    OPTION(bad_samples, HR_CHOICE, "none", "none|switch|edge",
           "sample 4 is only a lower limit: after any gain switch, or if sample 5 has another gain", 0, 0),
    OPTION(max_sample, HR_CHOICE, "auto", "auto|never|always",
           "after a gain switch the amplitude is sample 5, with no fit; auto: as the detector says", 0, 0),
    OPTION(timing, HR_CHOICE, "ratio", "ratio|cross-correlation|none", "how the time is measured", 0, 0),
    FLAG(slew_correction, "true", "cross-correlation leaves out a barrel sample before a switch to a lower gain"),
    FLAG(correlation_time_const, "false", "cross-correlation adds time_const even if the crystal has its own template"),
    FLAG(packed_time, "true", "fill the bits 24 to 31 of the column extra"),
    OPTION(max_extrapolation, HR_INT, "0", "s", "of the laser values beyond their times", 0, 1e9),
    OPTION(laser_extrapolation, HR_CHOICE, "limited", "limited|unlimited",
           "unlimited: as CMSSW, max_extrapolation holds only after the last time, and not for the linear values", 0,
           0),
    OPTION(unlisted_crystals, HR_CHOICE, "flag", "flag|trust",
           "flag: a crystal that the channels or covariances lack is marked as poorly calibrated", 0, 0),
    OPTION(excluded_status, HR_TEXT, "1,3,4,8,9,10,11,12,13,14", "", "the codes whose crystals' hits are not kept", 0,
           0),
    FLAG(kill_dead, "true", "nor are those of the codes 10 to 14"),
    {0}};

#define NEEDS(table) HR_BIT(HR_ECAL_##table)

static const hr_schema tables[HR_ECAL_N_TABLES] = {
    [HR_ECAL_DIGIS] = {"digis", HR_COLUMNS(HR_ECAL_DIGI_COLUMNS)},
    [HR_ECAL_AMPLITUDES] = {"amplitudes", HR_COLUMNS(HR_ECAL_AMPLITUDE_COLUMNS), .needs = NEEDS(DIGIS)},
    [HR_ECAL_TIMES] = {"times", HR_COLUMNS(HR_ECAL_TIME_COLUMNS), .needs = NEEDS(DIGIS) | NEEDS(AMPLITUDES)},
    [HR_ECAL_HITS] = {"hits", HR_COLUMNS(HR_ECAL_HIT_COLUMNS), .needs = NEEDS(TIMES), .is_result = true},
};

/* What tables of conditions often have beside their constants: a row's number, and the crystal's place. */
static const char *const places[] = {
    "event", "index", "row",        "entry",      "run", "subdet", "ieta",         "iphi",         "ix", "iy",
    "iz",    "zside", "ieta_or_ix", "iphi_or_iy", "eta", "phi",    "hashed_index", "laser_region", NULL};

static const hr_schema conditions[HR_ECAL_N_CONDITIONS] = {
    [HR_ECAL_CHANNELS] = {"channels", HR_COLUMNS(HR_ECAL_CHANNEL_COLUMNS), .ignored = places},
    [HR_ECAL_COVARIANCES] = {"covariances", HR_COLUMNS(HR_ECAL_COVARIANCE_COLUMNS)},
    [HR_ECAL_LASER_TIMES] = {"laser_times", HR_COLUMNS(HR_ECAL_LASER_TIME_COLUMNS), .ignored = places},
};

#define FAULT(name, table, column, text) [name] = {table, column, text},
static const hr_fault faults[] = {HR_ECAL_FAULTS(FAULT)};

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
    .gpu_batch_rows = 1 << 18,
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

/* The ECAL chain in the tools. */
#include "ecal/tools/hooks.h"

#include "ecal/config.h"
#include "io/table_files.h"
#include "tools/compare/identity.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The rows whose calibration is in doubt. */
typedef struct {
    int64_t n_unlisted, n_poor_lasers;
    uint32_t unlisted_id; /* the first */
} doubts;

static hepreco_status load_folder(hr_chain_setup *setup, const char *folder, int *n_files, hr_error *error)
{
    char path[PATH_MAX];
    for (int i = 0; i < hr_ecal_kind.n_conditions; i++) {
        if (hr_find_table(path, folder, hr_ecal_kind.conditions[i].name)) {
            HR_TRY(hr_load_conditions(setup, hr_ecal_kind.conditions[i].name, path, error));
            ++*n_files;
        }
    }
    if (!hr_find_file(path, folder, "conditions.json"))
        return HEPRECO_OK;
    ++*n_files;
    return hr_suggest_option(setup, "parameters", path, error);
}

/* The folder of the digis may hold their conditions, as `simulate` and dumps leave it. */
static hepreco_status begin(hr_chain_setup *setup, const char *input, hr_error *error)
{
    const char *conditions = hr_flag_value(setup->request, "conditions");
    char folder[PATH_MAX];
    int n_files = 0;
    if (conditions) {
        if (!hr_is_folder(conditions))
            return hr_fail(error, HEPRECO_ERR_USAGE, "--conditions takes a folder, and %s is none", conditions);
        HR_TRY(load_folder(setup, conditions, &n_files, error));
        if (!n_files)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s has neither conditions.json nor channels.csv", conditions);
    } else if (input && strcmp(input, "-") != 0) {
        hr_folder_of(folder, input);
        HR_TRY(load_folder(setup, folder, &n_files, error));
        hr_tell(setup->request, HEPRECO_NOTE,
                n_files ? "using the conditions in %s" : "%s has no conditions, so every crystal is nominal", folder);
    }
    setup->state = calloc(1, sizeof(doubts));
    return setup->state ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status count_doubts(hr_chain_setup *setup, hr_error *error)
{
    (void)error;
    doubts *found = setup->state;
    const hr_ecal_config *config = setup->chain->config;
    const hepreco_table *table = hepreco_output(setup->chain, setup->stop_after ? setup->stop_after : "hits");
    if (!table)
        return HEPRECO_OK;
    const uint32_t *id = hepreco_table_column(table, "id")->data;
    const int32_t *flags = hr_column_data(table, "hit_flags");
    int64_t n_poor = 0;
    for (int64_t row = 0; flags && row < table->n_rows; row++)
        n_poor += (flags[row] & HR_ECAL_HIT_POOR_CALIBRATION) != 0;
    found->n_poor_lasers += n_poor;
    if (!memchr(config->is_unlisted, true, HEPRECO_ECAL_CRYSTALS)) /* as is usual; one thread does all of this */
        return HEPRECO_OK;
    for (int64_t row = 0; row < table->n_rows; row++)
        if (config->is_unlisted[hepreco_ecal_index(id[row])]) {
            found->unlisted_id = found->n_unlisted++ ? found->unlisted_id : id[row];
            found->n_poor_lasers -= flags && flags[row] & HR_ECAL_HIT_POOR_CALIBRATION; /* not its laser's fault */
        }
    return HEPRECO_OK;
}

static bool tell_doubts(const hr_chain_setup *setup)
{
    const doubts *found = setup->state;
    if (found && found->n_unlisted)
        hr_tell(setup->request, HEPRECO_WARNING,
                "%" PRId64 " digis have nominal constants, since their crystals are missing from the conditions; the "
                "first has id %" PRIu32,
                found->n_unlisted, found->unlisted_id);
    if (found && found->n_poor_lasers)
        hr_tell(setup->request, HEPRECO_WARNING,
                "%" PRId64 " hits are flagged as poorly calibrated: their laser values are out of range, or over a day "
                "from their event_time",
                found->n_poor_lasers);
    return true;
}

static const hr_flag flags[] = {
    {{"conditions", "DIR", "a folder of calibrations", 2, 0}, HR_MAKES_EVENTS, HR_INPUT_FLAG}, {.tools = 0}};

/* What makes two rows the same object for `hepreco compare`, and where their errors are. */
static const hr_error_rule ecal_errors[] = {HR_ERROR_RULE("amplitude", "amplitude_error", HR_IS_ERROR),
                                            HR_ERROR_RULE("energy", "energy_error", HR_IS_ERROR),
                                            HR_ERROR_RULE("time", "time_error", HR_IS_ERROR),
                                            HR_ERROR_RULE("hit_time", "time_error", HR_IS_ERROR),
                                            {0}};

static const hr_identity identities[] = {
    {NULL, .keys = {"id"}, .errors = ecal_errors},
};

static const hr_comparison_rules comparison = {identities, HR_COUNT(identities),
                                               .essential = "amplitude|pedestal|time|energy", .loose = "oot?"};

static const char *const selftest_cases[] = {
    "--events 1 --set occupancy=0.1",
    "--events 1 --set occupancy=0.03 --set timing=cross-correlation --set amplitude_error=true", NULL};

const hr_chain_tools hr_ecal_tools = {
    .kind = &hr_ecal_kind,
    .command = HR_CHAIN_COMMAND(
        "ecal", "CMS ECAL amplitudes, times and energies, from digis",
        "  hepreco ecal                             simulate, reconstruct and score\n"
        "  hepreco ecal digis.csv.gz --conditions DIR -o out\n"
        "  hepreco ecal digis.csv.gz --conditions DIR --dump amplitudes --set amplitude_error=true -o out\n"
        "  hepreco ecal digis.csv.gz --conditions DIR --set timing=cross-correlation --device gpu -o out"),
    .flags = flags,
    .input = "digis",
    .dumped_conditions = "channels covariances laser_times",
    .overlay_option = "parameters",
    .overlay_flag = "conditions",
    .begin = begin,
    .after_run = count_doubts,
    .sum_up = tell_doubts,
    .simulator = &hr_ecal_simulator,
    .scorer = &hr_ecal_scorer,
    .comparison = &comparison,
    .drawing = &hr_ecal_drawing,
    .selftest_cases = selftest_cases,
    .own_command = &hr_ecal_id_command,
};

/* The ECAL chain in the program. */
#include "ecal/tools/frontend.h"

#include "cli/messages.h"
#include "ecal/config.h"
#include "ecal/tools/score.h"
#include "ecal/tools/simulation.h"
#include "io/table_feed.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The rows whose calibration is in doubt. */
typedef struct {
    int64_t n_unlisted, n_poor_lasers;
    uint32_t unlisted_id; /* the first */
} doubts;

static hepreco_status load_folder(hr_session *session, const char *folder, int *n_files, hr_error *error)
{
    char path[PATH_MAX];
    for (int i = 0; i < hr_ecal_kind.n_conditions; i++) {
        if (hr_find_table(path, folder, hr_ecal_kind.conditions[i].name)) {
            HR_TRY(hr_load_conditions(session, hr_ecal_kind.conditions[i].name, path, error));
            ++*n_files;
        }
    }
    if (!hr_find_file(path, folder, "conditions.json"))
        return HEPRECO_OK;
    ++*n_files;
    return hr_suggest_option(session, "parameters", path, error);
}

/* The folder of the digis may hold their conditions, as `simulate` and dumps leave it. */
static hepreco_status begin(hr_session *session, const char *input, hr_error *error)
{
    char folder[PATH_MAX];
    int n_files = 0;
    if (session->conditions) {
        if (!hr_is_folder(session->conditions))
            return hr_fail(error, HEPRECO_ERR_USAGE, "--conditions takes a folder, and %s is none",
                           session->conditions);
        HR_TRY(load_folder(session, session->conditions, &n_files, error));
        if (!n_files)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s has neither conditions.json nor channels.csv",
                           session->conditions);
    } else if (input && strcmp(input, "-") != 0) {
        hr_folder_of(folder, input);
        HR_TRY(load_folder(session, folder, &n_files, error));
        hr_note(n_files ? "using the conditions in %s" : "%s has no conditions, so every crystal is nominal", folder);
    }
    session->state = calloc(1, sizeof(doubts));
    return session->state ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status count_doubts(hr_session *session, hr_error *error)
{
    (void)error;
    doubts *found = session->state;
    const hr_ecal_config *config = session->chain->config;
    const hepreco_table *table = hepreco_output(session->chain, session->stop_after ? session->stop_after : "hits");
    if (!table)
        return HEPRECO_OK;
    const uint32_t *id = hepreco_table_column(table, "id")->data;
    const hepreco_column *flags = hepreco_table_column(table, "hit_flags");
    for (int64_t row = 0; row < table->n_rows; row++) {
        if (config->is_unlisted[hepreco_ecal_index(id[row])])
            found->unlisted_id = found->n_unlisted++ ? found->unlisted_id : id[row];
        else if (flags && ((const int32_t *)flags->data)[row] & HR_ECAL_HIT_POOR_CALIBRATION)
            found->n_poor_lasers++;
    }
    return HEPRECO_OK;
}

static bool tell_doubts(const hr_session *session)
{
    const doubts *found = session->state;
    if (found && found->n_unlisted)
        hr_warn("%" PRId64 " digis have nominal constants, since their crystals are missing from the conditions; the "
                "first has id %" PRIu32,
                found->n_unlisted, found->unlisted_id);
    if (found && found->n_poor_lasers)
        hr_warn("%" PRId64 " hits are flagged as poorly calibrated: their laser values are out of range, or over a day "
                "from their event_time",
                found->n_poor_lasers);
    return true;
}

static void end(hr_session *session)
{
    free(session->state);
    session->state = NULL;
}

static const hr_command commands[] = {{"ecal-id", "look up an ECAL crystal", hr_ecal_id_command}, {0}};

const hr_frontend hr_ecal_frontend = {
    .kind = &hr_ecal_kind,
    .about = "CMS ECAL amplitudes, times and energies, from digis",
    .examples = "  hepreco ecal                             simulate, reconstruct and score\n"
                "  hepreco ecal digis.csv.gz --conditions DIR -o out\n"
                "  hepreco ecal digis.csv.gz --conditions DIR --dump amplitudes --set amplitude_error=true -o out\n"
                "  hepreco ecal digis.csv.gz --conditions DIR --set timing=cross-correlation --device gpu -o out",
    .flags = "conditions",
    .input = "digis",
    .dumped_conditions = "channels covariances laser_times",
    .overlay_option = "parameters",
    .begin = begin,
    .after_run = count_doubts,
    .sum_up = tell_doubts,
    .end = end,
    .simulator = &hr_ecal_simulator,
    .scorer = &hr_ecal_scorer,
    .commands = commands,
};

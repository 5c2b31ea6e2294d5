/* The ECAL chain in the program. */
#include "cli/ecal.h"

#include "cli/table_feed.h"
#include "sim/ecal.h"
#include "validate/ecal.h"

#include <limits.h>
#include <stdio.h>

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

/* A folder of digis may hold their conditions, as `simulate` leaves it. */
static hepreco_status begin(hr_session *session, const char *input, hr_error *error)
{
    char folder[PATH_MAX], path[PATH_MAX];
    int n_files = 0;
    if (session->conditions) {
        if (!hr_is_folder(session->conditions))
            return hr_fail(error, HEPRECO_ERR_USAGE, "--conditions takes a folder, and %s is none",
                           session->conditions);
        HR_TRY(load_folder(session, session->conditions, &n_files, error));
        if (!n_files)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s has neither conditions.json nor channels.csv",
                           session->conditions);
    } else if (input && hr_is_folder(input)) {
        HR_TRY(load_folder(session, input, &n_files, error));
        hr_note(n_files ? "using the conditions in %s" : "%s has no conditions, so every crystal is nominal", input);
    } else if (input) {
        hr_folder_of(folder, input);
        if (hr_find_table(path, folder, "channels"))
            hr_note("every crystal is nominal: --conditions %s would use %s", folder, path);
    }
    return HEPRECO_OK;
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
    .dumped_conditions = "channels",
    .begin = begin,
    .simulator = &hr_ecal_simulator,
    .scorer = &hr_ecal_scorer,
    .commands = commands,
};

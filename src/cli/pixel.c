/* The pixel chain in the program. */
#include "cli/pixel.h"

#include "cli/table_feed.h"
#include "pixel/tables.h"
#include "sim/pixel_frames.h"
#include "validate/pixel.h"

#include <limits.h>
#include <string.h>

static hepreco_status open_table(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error)
{
    HR_TRY(hr_open_trackml_hits(session, reader, feed, error));
    return *feed ? HEPRECO_OK : hr_open_fit_cases(session, reader, feed, error);
}

/* Beside the input, or in the folder above. */
static bool find_modules(char *path, const char *input)
{
    char folder[PATH_MAX + sizeof "/.."];
    hr_folder_of(folder, input);
    if (hr_find_file(path, folder, "modules.csv"))
        return true;
    memcpy(folder + strlen(folder), "/..", sizeof "/..");
    return hr_find_file(path, folder, "modules.csv");
}

static hepreco_status begin(hr_session *session, const char *input, hr_error *error)
{
    if (session->modules)
        return hr_load_conditions(session, "modules", session->modules, error);
    const char *detector = json_string_value(json_object_get(session->chain->choices, "detector"));
    char path[PATH_MAX];
    if (!input || strcmp(input, "-") == 0 || session->chain->conditions[HR_PIXEL_MODULES].rows.first_row ||
        (detector && strcmp(detector, "trackml") == 0) || !find_modules(path, input))
        return HEPRECO_OK;
    hr_note("using the modules of %s", path);
    return hr_load_conditions(session, "modules", path, error);
}

const hr_frontend hr_pixel_frontend = {
    .kind = &hr_pixel_kind,
    .about = "CMS pixel tracks and vertices, from hits or raw data",
    .examples = "  hepreco pixel                            simulate, reconstruct and score\n"
                "  hepreco pixel hits.csv.gz -o out\n"
                "  hepreco pixel event000021000-hits.csv.gz -o out       a TrackML event\n"
                "  hepreco pixel hits.csv.gz --fit riemann --device gpu -o out\n"
                "  hepreco pixel hits.csv.gz --stop-after tuples -o dump\n"
                "  hepreco pixel dump -o out                go on from there",
    .flags = "modules fit",
    .input = "hits",
    .dumped_conditions = "modules",
    .open_table = open_table,
    .begin = begin,
    .open_truth = hr_open_trackml_truth,
    .simulator = &hr_pixel_simulator,
    .scorer = &hr_pixel_scorer,
};

/* The ITS tracker in the program. */
#include "io/table_feed.h"
#include "its/config.h"
#include "its/tools/score.h"
#include "its/tools/simulation.h"

#include <limits.h>

static hepreco_status begin(hr_session *session, const char *input, hr_error *error)
{
    if (session->vertices)
        session->extra_stage = "vertices", session->extra_file = session->vertices;
    char folder[PATH_MAX], path[PATH_MAX];
    if (session->conditions && !hr_find_table(path, session->conditions, "mask"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no mask.csv, the list of ROFs to leave out",
                       session->conditions);
    if (!session->conditions) {
        if (!input || !(session->has_record || hr_is_folder(input)))
            return HEPRECO_OK;
        hr_folder_of(folder, input);
        if (!hr_find_table(path, folder, "mask"))
            return HEPRECO_OK;
        hr_note("using the mask of %s", path);
    }
    return hr_load_conditions(session, "mask", path, error);
}

const hr_frontend hr_its_frontend = {
    .kind = &hr_its_kind,
    .about = "ALICE ITS vertices and tracks, from time frames of clusters",
    .examples = "  hepreco its                              simulate, reconstruct and score\n"
                "  hepreco its --set collision=pb-pb --events 1\n"
                "  hepreco its clusters.csv.gz -o out\n"
                "  hepreco its clusters.csv.gz --vertices vertices.csv --preset sync -o out\n"
                "  hepreco its clusters.csv.gz --stop-after cells -o dump\n"
                "  hepreco its dump -o out                  go on from there",
    .flags = "vertices conditions",
    .input = "clusters",
    .dumped_conditions = "mask",
    .condition_options = "field beam_x beam_y",
    .begin = begin,
    .simulator = &hr_its_simulator,
    .scorer = &hr_its_scorer,
};

/* The ITS tracker in the program. */
#include "sim/its.h"
#include "cli/frontend.h"
#include "its/config.h"
#include "validate/its.h"

#include <limits.h>

static hepreco_status begin(hr_session *session, const char *input, hr_error *error)
{
    (void)input;
    if (session->vertices)
        session->extra_stage = "vertices", session->extra_file = session->vertices;
    if (!session->conditions)
        return HEPRECO_OK;
    char path[PATH_MAX];
    if (!hr_find_file(path, session->conditions, "mask.csv"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no mask.csv, the list of ROFs to leave out",
                       session->conditions);
    return hr_load_conditions(session, "mask", path, error);
}

const hr_frontend hr_its_frontend = {
    .kind = &hr_its_kind,
    .about = "ALICE ITS vertices and tracks, from time frames of clusters",
    .examples = "  hepreco its                              simulate, reconstruct and score\n"
                "  hepreco its --set collision=pb-pb --events 1 --preset tuned\n"
                "  hepreco its clusters.csv.gz -o out\n"
                "  hepreco its clusters.csv.gz --vertices vertices.csv --preset sync -o out\n"
                "  hepreco its clusters.csv.gz --stop-after cells -o dump\n"
                "  hepreco its dump -o out                  go on from there",
    .flags = "vertices conditions",
    .input = "clusters",
    .dumped_conditions = "mask",
    .begin = begin,
    .simulator = &hr_its_simulator,
    .scorer = &hr_its_scorer,
};

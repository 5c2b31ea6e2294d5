/* The ITS tracker in the tools. */
#include "its/tools/hooks.h"
#include "io/table_files.h"
#include "its/config.h"
#include "its/tools/score.h"
#include "its/tools/simulation.h"

#include <limits.h>

static hepreco_status begin(hr_chain_setup *setup, const char *input, hr_error *error)
{
    const char *conditions = hr_flag_value(setup->request, "conditions");
    setup->extra_stage = "vertices";
    setup->extra_file = hr_flag_value(setup->request, "vertices");
    if (!conditions)
        return input && (setup->input_record || hr_is_folder(input)) ? hr_take_conditions(setup, "mask", input, error)
                                                                     : HEPRECO_OK;
    char path[PATH_MAX];
    if (!hr_find_table(path, conditions, "mask"))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no mask.csv, the list of ROFs to leave out", conditions);
    return hr_load_conditions(setup, "mask", path, error);
}

static const hr_flag flags[] = {
    {{"conditions", "DIR", "a folder of calibrations", 2, 0}, HR_MAKES_EVENTS, HR_INPUT_FLAG},
    {{"vertices", "FILE", "ITS collision vertices, in place of the vertexer's", 2, 0}, HR_RUNS, HR_INPUT_FLAG},
    {.tools = 0}};

static const char *const selftest_cases[] = {"--events 1 --set rofs=20", "--events 1 --preset reference --set rofs=20",
                                             "--events 1 --set collision=central --set rofs=3 --set density=200",
                                             "--events 1 --preset o2-2025 --set rofs=10 --set delta_rof=1", NULL};

const hr_chain_tools hr_its_tools = {
    .kind = &hr_its_kind,
    .command = HR_CHAIN_COMMAND("its", "ALICE ITS vertices and tracks, from time frames of clusters",
                                "  hepreco its                              simulate, reconstruct and score\n"
                                "  hepreco its --set collision=pb-pb --events 1\n"
                                "  hepreco its clusters.csv.gz -o out\n"
                                "  hepreco its clusters.csv.gz --vertices vertices.csv --preset sync -o out\n"
                                "  hepreco its clusters.csv.gz --stop-after cells -o dump\n"
                                "  hepreco its dump -o out                  go on from there"),
    .flags = flags,
    .input = "clusters",
    .dumped_conditions = "mask",
    .condition_options = "field beam_x beam_y",
    .begin = begin,
    .simulator = &hr_its_simulator,
    .scorer = &hr_its_scorer,
    .comparison = &hr_its_comparison,
    .explainer = &hr_its_explainer,
    .selftest_cases = selftest_cases,
};

/* The ITS tracker in the tools. */
#include "its/tools/hooks.h"
#include "io/table_files.h"
#include "its/config.h"
#include "its/tools/simulation.h"
#include "tools/compare/identity.h"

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
    {{"rof", "N", "its read-out frame, for its (default: the one with most tracks)", 1, 0}, HR_REPORT, HR_PLAIN_FLAG},
    {.tools = 0}};

/* What makes two rows the same object for `hepreco compare`, and where their errors are. */
// clang-format off
#define ITS_ELEMENT(at, n, first, second) HR_COVARIANCE_RULE(at "c" #n, at "c" #first, at "c" #second)
#define ITS_STATE(at) \
    HR_ERROR_RULE(at "y", at "c0", HR_IS_VARIANCE), HR_ERROR_RULE(at "z", at "c2", HR_IS_VARIANCE), \
    HR_ERROR_RULE(at "snp", at "c5", HR_IS_VARIANCE), HR_ERROR_RULE(at "tgl", at "c9", HR_IS_VARIANCE), \
    HR_ERROR_RULE(at "qpt", at "c14", HR_IS_VARIANCE), \
    ITS_ELEMENT(at, 1, 0, 2), ITS_ELEMENT(at, 3, 0, 5), ITS_ELEMENT(at, 4, 2, 5), ITS_ELEMENT(at, 6, 0, 9), \
    ITS_ELEMENT(at, 7, 2, 9), ITS_ELEMENT(at, 8, 5, 9), ITS_ELEMENT(at, 10, 0, 14), ITS_ELEMENT(at, 11, 2, 14), \
    ITS_ELEMENT(at, 12, 5, 14), ITS_ELEMENT(at, 13, 9, 14)
// clang-format on

static const hr_error_rule its_errors[] = {ITS_STATE("in_"),
                                           ITS_STATE("out_"),
                                           HR_ERROR_RULE("pt", "in_c14", HR_OF_INVERSE),
                                           HR_ERROR_RULE("eta", "in_c9", HR_OF_SINH),
                                           HR_ERROR_RULE("phi", "in_c5", HR_IS_VARIANCE),
                                           HR_ERROR_RULE("z", "var_z", HR_IS_VARIANCE),
                                           {0}};

static const hr_identity identities[] = {
    {"clusters", .keys = {"rof", "layer"}, .position = {"z", "x", "y"}, .number = "cluster", .number_is_a_hint = true,
     .errors = its_errors},
    {"vertices", .keys = {"rof"}, .position = {"z"}, .number = "vertex"},
    {"tracks", .keys = {"hits"}, .number = "track", .errors = its_errors},
    {"adaptive_vertices", .keys = {"rof"}, .position = {"z"}, .number = "vertex"},
    {"adaptive_links", .keys = {"track"}, .grouping = "vertex"},
    {NULL, .keys = {"hits"}, .more_keys = {"iteration"}, .errors = its_errors},
};

static const hr_link links[] = {{"hits", "clusters", true}, {"tracks", "tracks", false}, {"track", "tracks", false}};

static const hr_comparison_rules comparison = {
    identities,           HR_COUNT(identities), links,
    HR_COUNT(links),      .faults = "refused",  .angles = "alpha|in_alpha|out_alpha",
    .errors = "*_c[0-9]*"};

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
    .comparison = &comparison,
    .explainer = &hr_its_explainer,
    .selftest_cases = selftest_cases,
};

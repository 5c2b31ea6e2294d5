/* What makes two rows the same object for `hepreco compare`, and where their errors are. */
#include "its/tools/hooks.h"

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

const hr_comparison_rules hr_its_comparison = {
    identities,           HR_COUNT(identities), links,
    HR_COUNT(links),      .faults = "refused",  .angles = "alpha|in_alpha|out_alpha",
    .errors = "*_c[0-9]*"};

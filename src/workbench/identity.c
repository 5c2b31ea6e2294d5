#include "workbench/identity.h"

#include "core/error.h"

#include <math.h>
#include <string.h>

static const hr_error_rule pixel_errors[] = {{"phi", "var_phi", HR_IS_VARIANCE},
                                             {"tip", "var_tip", HR_IS_VARIANCE},
                                             {"zip", "var_zip", HR_IS_VARIANCE},
                                             {"q_over_pt", "var_q_over_pt", HR_IS_VARIANCE},
                                             {"cot_theta", "var_cot_theta", HR_IS_VARIANCE},
                                             {"pt", "var_q_over_pt", HR_OF_INVERSE},
                                             {"eta", "var_cot_theta", HR_OF_SINH},
                                             {"z", "z_err", HR_IS_ERROR},
                                             {0}};

// clang-format off
#define ITS_STATE(at) \
    {at "y", at "c0", HR_IS_VARIANCE}, {at "z", at "c2", HR_IS_VARIANCE}, {at "snp", at "c5", HR_IS_VARIANCE}, \
    {at "tgl", at "c9", HR_IS_VARIANCE}, {at "qpt", at "c14", HR_IS_VARIANCE}

static const hr_error_rule its_errors[] = {
    ITS_STATE("in_"), ITS_STATE("out_"), {"pt", "in_c14", HR_OF_INVERSE}, {"eta", "in_c9", HR_OF_SINH},
    {"phi", "in_c5", HR_IS_VARIANCE}, {"z", "var_z", HR_IS_VARIANCE}, {0}};
// clang-format on

static const hr_error_rule ecal_errors[] = {
    {"amplitude", "amplitude_error", HR_IS_ERROR}, {"time", "time_error", HR_IS_ERROR}, {0}};

static const hr_identity identities[] = {
    {"pixel", "raw", .keys = {"fed"}},
    {"pixel", "digis", .keys = {"module", "row", "col"}, .number = "word"},
    {"pixel", "clusters", .keys = {"module", "min_row", "min_col"}, .number = "cluster"},
    {"pixel", "hits", .more_keys = {"module", "layer"}, .position = {"x", "y", "z"}, .number = "hit",
     .number_is_a_hint = true},
    {"pixel", "doublets", .keys = {"inner", "outer"}},
    {"pixel", "connections", .keys = {"inner", "middle", "outer"}},
    {"pixel", "tuples", .keys = {"hits"}, .number = "tuple"},
    {"pixel", "fits", .keys = {"tuple"}, .errors = pixel_errors},
    {"pixel", "tracks", .keys = {"hits"}, .number = "track", .grouping = "vertex", .has_rejected = true,
     .errors = pixel_errors},
    {"pixel", "vertices", .position = {"z"}, .number = "vertex", .errors = pixel_errors},
    {"its", "clusters", .keys = {"rof", "layer"}, .position = {"z", "x", "y"}, .number = "cluster",
     .number_is_a_hint = true, .errors = its_errors},
    {"its", "vertices", .keys = {"rof"}, .position = {"z"}, .number = "vertex"},
    {"its", "tracks", .keys = {"hits"}, .number = "track", .errors = its_errors},
    {"its", NULL, .keys = {"hits"}, .more_keys = {"iteration"}, .errors = its_errors},
    {"ecal", NULL, .keys = {"id"}, .errors = ecal_errors},
};

static const hr_link links[] = {
    {"pixel", "digis", "digis", false},   {"pixel", "inner", "hits", true},  {"pixel", "middle", "hits", true},
    {"pixel", "outer", "hits", true},     {"pixel", "hits", "hits", true},   {"pixel", "tuple", "tuples", false},
    {"pixel", "tracks", "tracks", false}, {"its", "hits", "clusters", true},
};

bool hr_is_listed(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

const hr_identity *hr_find_identity(const char *chain, const char *table)
{
    if (hr_is_listed((const char *[]){"errors", "refused", NULL}, table))
        return NULL;
    for (const hr_identity *identity = identities; identity < identities + HR_COUNT(identities); identity++)
        if (strcmp(identity->chain, chain) == 0 && (!identity->table || strcmp(identity->table, table) == 0))
            return identity;
    return NULL;
}

const hr_link *hr_find_link(const char *chain, const char *column)
{
    for (const hr_link *link = links; link < links + HR_COUNT(links); link++)
        if (strcmp(link->chain, chain) == 0 && strcmp(link->column, column) == 0)
            return link;
    return NULL;
}

bool hr_is_angle(const char *column)
{
    return hr_is_listed((const char *[]){"phi", "alpha", "in_alpha", "out_alpha", NULL}, column);
}

double hr_apply_error_rule(const hr_error_rule *rule, double value, double source)
{
    switch (rule->form) {
    case HR_IS_ERROR:
        return source;
    case HR_OF_INVERSE:
        return sqrt(source) * value * value;
    case HR_OF_SINH:
        return sqrt(source) / cosh(value);
    default:
        return sqrt(source);
    }
}

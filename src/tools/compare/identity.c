#include "tools/compare/identity.h"

#include "core/error.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

// clang-format off
#define RULE(column, source, form) {column, source, form, NULL}
#define COVARIANCE(column, first, second) {column, first, HR_IS_COVARIANCE, second}

static const hr_error_rule pixel_errors[] = {
    RULE("phi", "var_phi", HR_IS_VARIANCE), RULE("tip", "var_tip", HR_IS_VARIANCE),
    RULE("zip", "var_zip", HR_IS_VARIANCE), RULE("q_over_pt", "var_q_over_pt", HR_IS_VARIANCE),
    RULE("cot_theta", "var_cot_theta", HR_IS_VARIANCE), RULE("pt", "var_q_over_pt", HR_OF_INVERSE),
    RULE("eta", "var_cot_theta", HR_OF_SINH), RULE("z", "z_err", HR_IS_ERROR),
    COVARIANCE("cov_phi_tip", "var_phi", "var_tip"), COVARIANCE("cov_phi_q", "var_phi", "var_q_over_pt"),
    COVARIANCE("cov_tip_q", "var_tip", "var_q_over_pt"), COVARIANCE("cov_cot_zip", "var_cot_theta", "var_zip"),
    COVARIANCE("v_xy", "v_xx", "v_yy"), COVARIANCE("v_xz", "v_xx", "v_zz"), COVARIANCE("v_yz", "v_yy", "v_zz"), {0}};

#define ITS_ELEMENT(at, n, first, second) COVARIANCE(at "c" #n, at "c" #first, at "c" #second)
#define ITS_STATE(at) \
    RULE(at "y", at "c0", HR_IS_VARIANCE), RULE(at "z", at "c2", HR_IS_VARIANCE), \
    RULE(at "snp", at "c5", HR_IS_VARIANCE), RULE(at "tgl", at "c9", HR_IS_VARIANCE), \
    RULE(at "qpt", at "c14", HR_IS_VARIANCE), \
    ITS_ELEMENT(at, 1, 0, 2), ITS_ELEMENT(at, 3, 0, 5), ITS_ELEMENT(at, 4, 2, 5), ITS_ELEMENT(at, 6, 0, 9), \
    ITS_ELEMENT(at, 7, 2, 9), ITS_ELEMENT(at, 8, 5, 9), ITS_ELEMENT(at, 10, 0, 14), ITS_ELEMENT(at, 11, 2, 14), \
    ITS_ELEMENT(at, 12, 5, 14), ITS_ELEMENT(at, 13, 9, 14)

static const hr_error_rule its_errors[] = {
    ITS_STATE("in_"), ITS_STATE("out_"), RULE("pt", "in_c14", HR_OF_INVERSE), RULE("eta", "in_c9", HR_OF_SINH),
    RULE("phi", "in_c5", HR_IS_VARIANCE), RULE("z", "var_z", HR_IS_VARIANCE), {0}};

static const hr_error_rule ecal_errors[] = {
    RULE("amplitude", "amplitude_error", HR_IS_ERROR), RULE("energy", "energy_error", HR_IS_ERROR),
    RULE("time", "time_error", HR_IS_ERROR), RULE("hit_time", "time_error", HR_IS_ERROR), {0}};
// clang-format on

static const hr_identity identities[] = {
    {"pixel", "raw", .keys = {"fed"}},
    {"pixel", "digis", .keys = {"module", "row", "col"}, .number = "word"},
    {"pixel", "clusters", .keys = {"module", "min_row", "min_col"}, .number = "cluster"},
    {"pixel", "hits", .more_keys = {"module", "layer"}, .position = {"x", "y", "z"}, .number = "hit",
     .number_is_a_hint = true, .errors = pixel_errors},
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

bool hr_is_essential(const char *column)
{
    return hr_is_listed((const char *[]){"charge", "pt", "eta", "phi", "tip", "zip", "x", "y", "z", "z_err", "sum_pt2",
                                         "chi2", "amplitude", "pedestal", "time", "energy", NULL},
                        column);
}

double hr_sigmas_between(const hr_error_rule *rule, double a, double b, double source)
{
    double sigma = rule->form == HR_IS_ERROR ? source : sqrt(source);
    double step = rule->form == HR_OF_INVERSE ? 1 / a - 1 / b : rule->form == HR_OF_SINH ? sinh(a) - sinh(b) : a - b;
    return sigma > 0 && isfinite(sigma) ? fabs(step) / sigma : NAN;
}

static bool fits_any(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

hr_leeway hr_leeway_of(const char *column, const hr_error_rule *rule)
{
    static const char *const errors[] = {"var_*", "v_??", "*_err", "*_error", "*_c[0-9]*", "sum_pt2", NULL};
    static const char *const places[] = {"[xyz]", "*_[xyz]", "?ip", "eta", NULL};
    if (fits_any(errors, column) || (rule && rule->form == HR_IS_COVARIANCE))
        return (hr_leeway){0.01, 0};
    if (fits_any((const char *[]){"chi2*", "oot?", NULL}, column))
        return (hr_leeway){0.01, 0.01};
    return (hr_leeway){fits_any(places, column) || hr_is_angle(column) ? 0 : 1e-4, 1e-4};
}

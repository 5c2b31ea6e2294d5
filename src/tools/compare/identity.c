#include "tools/compare/identity.h"

#include "io/chain_tools.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

const hr_error_rule hr_track_errors[] = {HR_ERROR_RULE("phi", "var_phi", HR_IS_VARIANCE),
                                         HR_ERROR_RULE("tip", "var_tip", HR_IS_VARIANCE),
                                         HR_ERROR_RULE("zip", "var_zip", HR_IS_VARIANCE),
                                         HR_ERROR_RULE("q_over_pt", "var_q_over_pt", HR_IS_VARIANCE),
                                         HR_ERROR_RULE("cot_theta", "var_cot_theta", HR_IS_VARIANCE),
                                         HR_ERROR_RULE("pt", "var_q_over_pt", HR_OF_INVERSE),
                                         HR_ERROR_RULE("eta", "var_cot_theta", HR_OF_SINH),
                                         HR_ERROR_RULE("z", "z_err", HR_IS_ERROR),
                                         HR_COVARIANCE_RULE("cov_phi_tip", "var_phi", "var_tip"),
                                         HR_COVARIANCE_RULE("cov_phi_q", "var_phi", "var_q_over_pt"),
                                         HR_COVARIANCE_RULE("cov_tip_q", "var_tip", "var_q_over_pt"),
                                         HR_COVARIANCE_RULE("cov_cot_zip", "var_cot_theta", "var_zip"),
                                         HR_COVARIANCE_RULE("v_xy", "v_xx", "v_yy"),
                                         HR_COVARIANCE_RULE("v_xz", "v_xx", "v_zz"),
                                         HR_COVARIANCE_RULE("v_yz", "v_yy", "v_zz"),
                                         {0}};

bool hr_is_listed(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

const hr_comparison_rules *hr_rules_of(const hr_kind *kind)
{
    static const hr_comparison_rules none = {0};
    const hr_comparison_rules *rules = kind ? hr_find_chain_tools(kind->name)->comparison : NULL;
    return rules ? rules : &none;
}

const char *hr_part_column(const hr_kind *kind)
{
    for (int t = 0; kind && t < kind->n_tables; t++)
        if (kind->tables[t].refusal)
            return kind->tables[t].columns[0].name;
    return NULL;
}

static bool fits(const char *patterns, const char *name)
{
    char any[200];
    return patterns && snprintf(any, sizeof any, "@(%s)", patterns) > 0 && fnmatch(any, name, FNM_EXTMATCH) == 0;
}

const hr_identity *hr_find_identity(const hr_comparison_rules *rules, const char *table)
{
    bool has_faults = rules->faults && strcmp(rules->faults, table) == 0;
    for (int i = 0; !has_faults && i < rules->n_identities; i++)
        if (!rules->identities[i].table || strcmp(rules->identities[i].table, table) == 0)
            return &rules->identities[i];
    return NULL;
}

const hr_link *hr_find_link(const hr_comparison_rules *rules, const char *column)
{
    for (int i = 0; i < rules->n_links; i++)
        if (strcmp(rules->links[i].column, column) == 0)
            return &rules->links[i];
    return NULL;
}

bool hr_is_angle(const hr_comparison_rules *rules, const char *column)
{
    return strcmp(column, "phi") == 0 || fits(rules->angles, column);
}

bool hr_is_essential(const hr_comparison_rules *rules, const char *column)
{
    return fits("charge|pt|eta|phi|tip|zip|x|y|z|z_err|sum_pt2|chi2", column) || fits(rules->essential, column);
}

double hr_sigmas_between(const hr_error_rule *rule, double a, double b, double source)
{
    double sigma = rule->form == HR_IS_ERROR ? source : sqrt(source);
    double step = rule->form == HR_OF_INVERSE ? 1 / a - 1 / b : rule->form == HR_OF_SINH ? sinh(a) - sinh(b) : a - b;
    return sigma > 0 && isfinite(sigma) ? fabs(step) / sigma : NAN;
}

hr_leeway hr_leeway_of(const hr_comparison_rules *rules, const char *column, const hr_error_rule *rule)
{
    if (fits("var_*|v_??|*_err|*_error|sum_pt2", column) || fits(rules->errors, column) ||
        (rule && rule->form == HR_IS_COVARIANCE))
        return (hr_leeway){0.01, 0};
    if (fits("chi2*", column) || fits(rules->loose, column))
        return (hr_leeway){0.01, 0.01};
    return (hr_leeway){fits("[xyz]|*_[xyz]|?ip|eta", column) || hr_is_angle(rules, column) ? 0 : 1e-4, 1e-4};
}

#include "tools/compare/tolerance.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const hr_measure_names[HR_N_MEASURES] = {"absolute", "relative", "ulps", "sigmas"};

static const float *floats_of(const hr_pairing *pairing, int side, const char *name)
{
    const hepreco_column *column = hepreco_table_column(&pairing->sides[side].frame.table, name);
    return column && column->type == HEPRECO_F32 ? column->data : NULL;
}

hr_judge hr_choose_judge(const hr_pairing *pairing, const hr_tolerances *tolerances, const hr_shared_column *column)
{
    hr_judge judge = {column, .is_real = hr_is_real(column->in[0]->type) || hr_is_real(column->in[1]->type),
                      .is_angle = hr_is_angle(pairing->rules, column->name),
                      .is_single = column->in[0]->type == HEPRECO_F32};
    for (const hr_error_rule *rule = pairing->identity.errors; rule && rule->column; rule++) {
        if (strcmp(rule->column, column->name) != 0)
            continue;
        judge.rule = rule;
        for (int i = 0; i < 2; i++)
            if (rule->form == HR_IS_COVARIANCE)
                judge.variances[i] = floats_of(pairing, 0, i ? rule->second_source : rule->source);
            else
                judge.sources[i] = floats_of(pairing, i, rule->source);
    }
    for (int m = 0; m < HR_N_MEASURES; m++)
        judge.limits[m] = -1;
    for (int is_own = 0; is_own < 2; is_own++) /* a column's own limit replaces the general one */
        for (int i = 0; i < tolerances->n_limits; i++) {
            const char *name = tolerances->limits[i].column;
            hr_measure measure = tolerances->limits[i].measure;
            if (is_own ? !name || strcmp(name, column->name) != 0 : name || !judge.is_real)
                continue;
            judge.limits[measure] = tolerances->limits[i].limit;
            judge.is_own[measure] = is_own;
            if (!is_own && measure == HR_SIGMAS)
                judge.leeway = hr_leeway_of(pairing->rules, column->name, judge.rule);
        }
    for (int m = 0; m < HR_SIGMAS; m++) /* the user's own limits replace ours */
        judge.leeway = judge.limits[m] >= 0 ? (hr_leeway){0} : judge.leeway;
    return judge;
}

/* The place of a number among those of its type, with both zeros at 0. */
static long double rank_of(double value, bool is_single)
{
    uint32_t narrow;
    uint64_t wide;
    memcpy(&narrow, &(float){fabsf((float)value)}, sizeof narrow);
    memcpy(&wide, &(double){fabs(value)}, sizeof wide);
    return copysignl(is_single ? narrow : wide, value);
}

static bool is_within_leeway(const hr_judge *judge, int64_t row, double step, double size)
{
    if (judge->variances[0] && judge->variances[1])
        size = fmax(size, sqrt((double)judge->variances[0][row] * judge->variances[1][row]));
    return step <= fmax(judge->leeway.relative * size, judge->leeway.absolute);
}

bool hr_is_beyond(const hr_judge *judge, const int64_t rows[2], double sizes[HR_N_MEASURES])
{
    const hr_shared_column *column = judge->column;
    for (int m = 0; m < HR_N_MEASURES; m++)
        sizes[m] = NAN;
    if (column->in[0]->offsets || column->in[1]->offsets || column->link || column->is_grouping ||
        column->in[0]->labels || column->in[1]->labels)
        return true;
    long double exact[] = {hr_column_value(column->in[0], rows[0]), hr_column_value(column->in[1], rows[1])};
    double a = (double)exact[0], b = (double)exact[1], step = (double)(exact[1] - exact[0]);
    if (!isfinite(step))
        return true;
    if (judge->is_angle && fabs(step) > M_PI)
        b = a + (step = remainder(step, 2 * M_PI));
    sizes[HR_ABSOLUTE] = fabs(step);
    sizes[HR_RELATIVE] = fabs(step) / fmax(fabs(a), fabs(b));
    if (judge->is_real)
        sizes[HR_ULPS] = (double)fabsl(rank_of(a, judge->is_single) - rank_of(b, judge->is_single));
    for (int side = 0; side < 2 && isnan(sizes[HR_SIGMAS]); side++) /* A's error, or else B's */
        if (judge->sources[side])
            sizes[HR_SIGMAS] = hr_sigmas_between(judge->rule, a, b, judge->sources[side][rows[side]]);

    bool is_by_error = judge->limits[HR_SIGMAS] >= 0 && !isnan(sizes[HR_SIGMAS]);
    for (int m = 0; m < HR_N_MEASURES; m++)
        if (sizes[m] <= judge->limits[m] && (m == HR_SIGMAS || !is_by_error || judge->is_own[m]))
            return false;
    return is_by_error || !is_within_leeway(judge, rows[0], fabs(step), fmax(fabs(a), fabs(b)));
}

static void add_term(char *text, size_t bytes, double limit, const char *measure)
{
    size_t length = strlen(text);
    snprintf(text + length, bytes - length, "%s%g %s", length ? " or " : "", limit, measure);
}

void hr_describe_judge(const hr_judge *judge, char *text, size_t bytes)
{
    bool is_by_error = judge->limits[HR_SIGMAS] >= 0 && (judge->sources[0] || judge->sources[1]);
    text[0] = '\0';
    for (int m = 0; m < HR_N_MEASURES; m++)
        if (judge->limits[m] >= 0 && (m == HR_SIGMAS ? is_by_error : !is_by_error || judge->is_own[m]))
            add_term(text, bytes, judge->limits[m], hr_measure_names[m]);
    if (!is_by_error && judge->leeway.relative > 0)
        add_term(text, bytes, judge->leeway.relative,
                 judge->variances[0] && judge->variances[1] ? "in the correlation" : "relative");
    if (!is_by_error && judge->leeway.absolute > 0)
        add_term(text, bytes, judge->leeway.absolute, "absolute");
    if (!text[0])
        snprintf(text, bytes, "equal");
}

#include "tools/figures.h"

#include <assert.h>
#include <inttypes.h>

static struct hr_sum *sum_of(hr_sums *sums, const char *key)
{
    struct hr_sum *sum = sums->by_key;
    for (; sum->key && strcmp(sum->key, key) != 0; sum++)
        assert(sum + 1 < sums->by_key + HR_MAX_SUMS);
    sum->key = key;
    return sum;
}

void hr_count(hr_sums *sums, const char *key, bool passes)
{
    struct hr_sum *sum = sum_of(sums, key);
    sum->count += passes;
    sum->of++;
}

void hr_sum_residual(hr_sums *sums, const char *key, double value, double error)
{
    struct hr_sum *sum = sum_of(sums, key);
    hr_add_to_spread(&sum->residuals, value);
    hr_add_to_spread(&sum->pulls, value / error);
}

void hr_note_rate(hr_sums *sums, const char *key, bool passes, hr_sample object)
{
    if (!object.is_below_cut)
        hr_count(sums, key, passes);
    object.key = key, object.unit = "%", object.value = passes;
    hr_add_sample(sums->base.samples, object);
}

void hr_note_residual(hr_sums *sums, const char *key, const char *unit, double value, double error, hr_sample object)
{
    if (!object.is_below_cut)
        hr_sum_residual(sums, key, value, error);
    object.key = key, object.unit = unit, object.value = value, object.error = error;
    hr_add_sample(sums->base.samples, object);
}

int hr_list_figures(hr_sums *sums, const hr_figure *figures, int n, const char *const *cuts, hr_score *scores)
{
    for (const hr_figure *figure = figures; figure < figures + n; figure++) {
        const struct hr_sum *sum = sum_of(sums, figure->of);
        const hr_spread *spread = figure->kind >= HR_SIZE_OF_RESIDUALS ? &sum->residuals : &sum->pulls;
        double value = figure->kind == HR_SHARE_PASSED        ? (sum->of ? (double)sum->count / (double)sum->of : NAN)
                       : figure->kind == HR_WIDTH_OF_PULLS    ? hr_width(spread)
                       : figure->kind == HR_SIZE_OF_RESIDUALS ? hr_resolution(spread)
                                                              : hr_quantile(spread, 0.5);
        *scores++ = (hr_score){figure->key, figure->meaning, value,     figure->unit,
                               sum->count,  sum->of,         spread->n, .cuts = cuts[figure->cuts]};
    }
    return n;
}

hepreco_status hr_tally_events(const hr_scorer *scorer, hr_tally *state, const hepreco_table *const *truth,
                               const hepreco_table *const *results, hr_error *error)
{
    for (int64_t event = 0; event < results[0]->n_events; event++) {
        hr_arena_clear(&state->scratch);
        if (scorer->add(state, truth, results, event, error))
            return hr_locate(error, "event %" PRId64, hepreco_table_event_number(results[0], event));
    }
    return HEPRECO_OK;
}

/* From a survey to a description's pairs and cuts. */
#include "pixel/tools/tune_survey.h"

#include <math.h>
#include <stdio.h>

/* Fewer values say nothing of a window. */
enum { LEAST_SAMPLE = 5, LEAST_SIZES = 50 };

json_t *hr_three_digits(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.2e", value);
    return json_real(strtod(text, NULL));
}

static double quantile(hr_values *values, double share)
{
    qsort(values->at, (size_t)values->n, sizeof *values->at, hr_by_float);
    return values->at[lround(share * (double)(values->n - 1))];
}

/* A small sample misses more of the tail, so it gets a wider margin. */
static double margin_of(const hr_values *values) { return 0.03 + 1.5 / sqrt((double)values->n); }

/* For values that are positive. */
static double upper_limit(hr_values *values, double tail)
{
    return quantile(values, 1 - tail) * (1 + margin_of(values));
}
static double lower_limit(hr_values *values, double tail) { return quantile(values, tail) / (1 + margin_of(values)); }

/* The pairs that are chosen, each of which stands for its mirror image too. */
typedef struct {
    const hr_survey *survey;
    bool has[HR_MAX_LAYERS][HR_MAX_LAYERS];
} graph;

typedef struct {
    int32_t inner, outer, n_particles;
} candidate;

static bool joins(const graph *chosen, int32_t inner, int32_t outer)
{
    hr_fold_pair(chosen->survey, &inner, &outer);
    return chosen->has[inner][outer];
}

/* Whether the chain takes these pairs: they are not too many, and form no cycle. */
static bool is_valid(const graph *chosen)
{
    int32_t n = chosen->survey->n_layers, n_pairs = 0;
    uint64_t reach[HR_MAX_LAYERS] = {0}, loops = 0;
    for (int32_t inner = 0; inner < n; inner++)
        for (int32_t outer = 0; outer < n; outer++) {
            reach[inner] |= (uint64_t)joins(chosen, inner, outer) << outer;
            n_pairs += joins(chosen, inner, outer);
        }
    for (int32_t via = 0; via < n; via++)
        for (int32_t from = 0; from < n; from++) {
            reach[from] |= reach[from] >> via & 1 ? reach[via] : 0;
            loops |= reach[from] >> from & 1;
        }
    return !loops && n_pairs <= HR_MAX_PAIRS;
}

/* The particles that have min_hits layers in a row on these pairs. */
static int64_t count_joined(const graph *chosen)
{
    const hr_survey *survey = chosen->survey;
    int64_t count = 0;
    for (const hr_route *route = survey->routes.at; route < survey->routes.at + survey->routes.n; route++) {
        int32_t run = 1;
        for (int32_t i = 1; i < route->n && run < survey->min_hits; i++)
            run = joins(chosen, route->layer[i - 1], route->layer[i]) ? run + 1 : 1;
        count += run >= survey->min_hits;
    }
    return count;
}

static int by_particles(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    if (a->n_particles != b->n_particles)
        return b->n_particles - a->n_particles;
    return a->inner != b->inner ? a->inner - b->inner : a->outer - b->outer;
}

/* Takes all that particles use, and then drops the rare ones that few of them need. */
static void choose_pairs(graph *chosen, double tail)
{
    const double common = 0.02; /* of the particles: without such a pair, too many tracks would be cut short */
    const hr_survey *survey = chosen->survey;
    candidate candidates[HR_MAX_LAYERS * HR_MAX_LAYERS];
    int32_t n = 0;
    for (int32_t inner = 0; inner < survey->n_layers; inner++)
        for (int32_t outer = 0; outer < survey->n_layers; outer++)
            if (survey->pairs[inner][outer].n_particles >= LEAST_SAMPLE)
                candidates[n++] = (candidate){inner, outer, survey->pairs[inner][outer].n_particles};
    qsort(candidates, (size_t)n, sizeof *candidates, by_particles);
    for (int32_t i = 0; i < n; i++) {
        bool *has = &chosen->has[candidates[i].inner][candidates[i].outer];
        *has = true;
        *has = is_valid(chosen);
    }
    for (int32_t i = n - 1; i >= 0 && candidates[i].n_particles < common * (double)survey->routes.n; i--) {
        bool *has = &chosen->has[candidates[i].inner][candidates[i].outer];
        int64_t joined = count_joined(chosen);
        *has = false;
        *has = (double)(joined - count_joined(chosen)) > tail / 4 * (double)survey->routes.n;
    }
}

/* A looper can ask for more than a description may have, where the cut is open anyway. */
static double greatest_value(const char *key)
{
    if (strcmp(key, "max_kink") == 0)
        return 10;
    return strstr(key, "_pt") || strcmp(key, "beam_spread") == 0 ? 1e3 : 1e4;
}

static void set(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, hr_three_digits(fmax(fmin(value, greatest_value(key)), -1e4)));
}

static void set_inner_window(json_t *entry, hr_values *along, const char *least_key, const char *greatest_key,
                             bool is_symmetric, double tail)
{
    double least = quantile(along, tail / 4), greatest = quantile(along, 1 - tail / 4);
    if (is_symmetric) {
        greatest = fmax(greatest, -least);
        least = -greatest;
    }
    double margin = (greatest - least) * margin_of(along) + 0.01 * fabs(greatest);
    bool is_radius = strcmp(least_key, "min_inner_r") == 0;
    set(entry, least_key, is_radius ? fmax(least - margin, 0) : least - margin);
    set(entry, greatest_key, greatest + margin);
}

static bool set_size_cut(json_t *entry, hr_pair_survey *pair, double tail)
{
    if (pair->size_step.n >= LEAST_SIZES) {
        json_object_set_new(entry, "size_cut", json_string("alike"));
        set(entry, "max_dsize", ceil(upper_limit(&pair->size_step, tail)));
    }
    if (pair->size.n < LEAST_SIZES || pair->size.n != pair->slope.n)
        return true;
    hr_values work = {0};
    if (!hr_reserve(&work, pair->size.n))
        return false;
    for (work.n = 0; work.n < pair->size.n; work.n++)
        work.at[work.n] = pair->size.at[work.n] / fmaxf(pair->slope.at[work.n], 0.01F);
    double per_slope = quantile(&work, 0.5);
    for (int64_t i = 0; i < work.n; i++)
        work.at[i] = fabsf(pair->size.at[i] - (float)per_slope * pair->slope.at[i]);
    json_object_set_new(entry, "size_cut", json_string("from-slope"));
    set(entry, "size_per_slope", per_slope);
    set(entry, "max_dsize", ceil(upper_limit(&work, tail)));
    free(work.at);
    return true;
}

static json_t *describe_pair(hr_survey *survey, int32_t inner, int32_t outer, double tail)
{
    hr_pair_survey *pair = &survey->pairs[inner][outer];
    json_t *entry = json_pack("{si si}", "inner", inner, "outer", outer);
    if (hr_is_mirrored(survey, inner, outer))
        json_object_set_new(entry, "mirrored", json_true());
    double max_dphi = fmin(ceil(upper_limit(&pair->max_dphi, tail)), HR_TURN / 4.0 - 1);
    json_object_set_new(entry, "max_dphi", json_integer((json_int_t)max_dphi));
    set(entry, "min_pt", lower_limit(&pair->min_pt, tail));
    if (survey->is_barrel[inner])
        set_inner_window(entry, &pair->along, "min_inner_z", "max_inner_z", survey->is_barrel[outer], tail);
    else
        set_inner_window(entry, &pair->along, "min_inner_r", "max_inner_r", false, tail);
    if (!survey->is_barrel[outer])
        set(entry, "max_dr", upper_limit(&pair->max_dr, tail / 4));
    if (set_size_cut(entry, pair, tail))
        return entry;
    json_decref(entry);
    return NULL;
}

/* An event has few collisions, so their tail is taken from a Gaussian of their spread. */
static double luminous_length(hr_survey *survey, double tail)
{
    double sum = 0;
    for (int64_t i = 0; i < survey->collisions_z.n; i++)
        sum += (double)survey->collisions_z.at[i] * survey->collisions_z.at[i];
    double spread = sqrt(sum / (double)survey->collisions_z.n);
    return fmax(spread * sqrt(-2 * log(tail / 4)), upper_limit(&survey->max_z0, tail));
}

static void set_layer_cut(json_t *layer, const char *key, hr_values *values, double tail)
{
    if (values->n >= LEAST_SAMPLE)
        set(layer, key, upper_limit(values, tail));
}

/* A straight line by least squares, again and again without the outliers of the last one. */
static void set_size_model(json_t *layer, const hr_values *size, const hr_values *slope)
{
    enum { ROUNDS = 4 };
    const double widening = 1.25; /* the sizes are steps, and far from Gaussian */
    double offset = 0, per_slope = 0, spread = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
        for (int64_t i = 0; i < size->n; i++) {
            double along = slope->at[i], length = size->at[i];
            if (fabs(length - offset - per_slope * along) > 3 * spread)
                continue;
            n++;
            x += along;
            y += length;
            xx += along * along;
            xy += along * length;
            yy += length * length;
        }
        if (n < LEAST_SIZES || n * xx <= x * x)
            return;
        per_slope = fmax((n * xy - x * y) / (n * xx - x * x), 0);
        offset = (y - per_slope * x) / n;
        spread = sqrt(fmax((yy - offset * y - per_slope * xy) / n, 1));
    }
    set(layer, "size_offset", offset);
    set(layer, "size_per_slope", per_slope);
    set(layer, "size_spread", widening * spread);
}

hepreco_status hr_choose_windows(hr_survey *survey, double tail, json_t *description, hr_error *error)
{
    const double median_radius = 1.177; /* of a round Gaussian, in its sigmas */
    graph chosen = {.survey = survey};
    if (survey->routes.n)
        choose_pairs(&chosen, tail);
    if (!survey->routes.n || !count_joined(&chosen) || !survey->max_z0.n || !survey->hard_pt.n)
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "the events have %lld findable particles, which are too few to choose layer pairs from",
                       (long long)survey->origin_r.n);
    json_t *pairs = json_array(), *defaults = json_object(), *settings = json_object_get(description, "settings");
    bool failed = json_object_set_new(description, "pair_defaults", defaults);
    failed |= json_object_set_new(description, "pairs", pairs);
    for (int32_t inner = 0; inner < survey->n_layers && !failed; inner++) {
        for (int32_t outer = 0; outer < survey->n_layers; outer++)
            if (chosen.has[inner][outer])
                failed |= json_array_append_new(pairs, describe_pair(survey, inner, outer, tail));
        json_t *layer = json_array_get(json_object_get(description, "layers"), (size_t)inner);
        set_layer_cut(layer, "max_dca", &survey->max_dca[hr_fold_layer(survey, inner)], tail);
        set_layer_cut(layer, "max_kink", &survey->max_kink[hr_fold_layer(survey, inner)], tail);
        set_size_model(layer, &survey->size[inner], &survey->slope[inner]);
    }
    if (failed)
        return hr_out_of_memory(error);
    double length = luminous_length(survey, tail);
    set(defaults, "max_z0", length);
    set(settings, "max_zip", length);
    set(settings, "triplet_max_zip", length);
    set(settings, "hard_pt", lower_limit(&survey->hard_pt, tail));
    set(settings, "beam_spread", fmax(quantile(&survey->origin_r, 0.5) / median_radius, 1e-4));
    return HEPRECO_OK;
}

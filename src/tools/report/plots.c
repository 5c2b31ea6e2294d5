#include "tools/report/plots.h"

#include "tools/compare/identity.h"
#include "tools/report/display.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_QUANTITIES = 16, FEWEST_RESIDUALS = 10 };
enum { SIZE, ETA, PILE_UP, N_AXES };

static const hr_axis size_axes[] = {
    [HR_SIZE_IS_PT] = {"pt", "pT (GeV)", {0.01, 1000}, {30}, true},
    [HR_SIZE_IS_AMPLITUDE] = {"amplitude", "true amplitude (counts)", {1, 1e5}, {15}, true},
    [HR_SIZE_IS_PARTICLES] = {"particles", "particles of the collision", {1, 1e4}, {16}, true},
    [HR_SIZE_IS_TRACKS] = {"tracks", "tracks of the vertex", {1, 1e4}, {16}, true}};

static const hr_axis eta_axis = {"eta", "eta", {-5, 5}, {40}, false},
                     pile_up_axis = {"pileup", "pile-up (collisions)", {-0.5, 9.5, 99.5, 399.5}, {10, 18, 15}, false},
                     pull_axis = {"pull", "(fitted - true) / error", {-5, 5}, {40}, false};

typedef struct {
    const hr_axis *axis;
    int64_t n[HR_MAX_BINS], n_passed[HR_MAX_BINS];
    double sum_of_x[HR_MAX_BINS];
} histogram;

/* A rate, or a fitted value. */
typedef struct {
    const char *key, *unit;
    histogram against[N_AXES], pulls;
    hr_spread *residuals[PILE_UP][HR_MAX_BINS]; /* NULL while a bin is empty */
} quantity;

struct hr_plots {
    hr_samples samples; /* first, so that it leads back here */
    quantity quantities[MOST_QUANTITIES];
    const hr_chain_tools *tools;
    const hr_drawing *drawing;
    histogram distributions[HR_MAX_DISTRIBUTIONS];
    int64_t n_events;
    bool lacks_memory;
    json_t *pile_up; /* the collisions of each part of the present event, as sets by their numbers */
};

static int fill(histogram *counts, double x)
{
    int bin = hr_find_bin(counts->axis, x);
    counts->n[bin]++;
    counts->sum_of_x[bin] += fmin(fmax(x, hr_lower_edge(counts->axis, bin)), hr_lower_edge(counts->axis, bin + 1));
    return bin;
}

static const char *as_key(char text[32], long double number)
{
    snprintf(text, 32, "%lld", (long long)number);
    return text;
}

/* An event's pile-up is the number of its collisions that have a particle in the truth. */
static hepreco_status begin_event(hr_samples *samples, const hr_dataset *truth, hr_error *error)
{
    hr_plots *plots = (hr_plots *)samples;
    const hr_frame *particles = hr_dataset_find(truth, "particles");
    const hepreco_column *vertex = particles ? hepreco_table_column(&particles->table, "vertex") : NULL,
                         *part = vertex ? hepreco_table_column(&particles->table, hr_part_column(plots->tools->kind))
                                        : NULL;
    json_object_clear(plots->pile_up);
    for (int64_t row = 0; vertex && row < particles->table.n_rows; row++) {
        char key[32];
        if (hr_column_value(vertex, row) < 0)
            continue;
        if (!json_object_get(plots->pile_up, as_key(key, part ? hr_column_value(part, row) : 0)))
            json_object_set_new(plots->pile_up, key, json_object());
        json_t *collisions = json_object_get(plots->pile_up, key);
        if (json_object_set_new(collisions, as_key(key, hr_column_value(vertex, row)), json_true()) != 0)
            return hr_out_of_memory(error);
    }
    return HEPRECO_OK;
}

static bool is_rate(const quantity *of) { return strcmp(of->unit, "%") == 0; }

static quantity *find_quantity(hr_plots *plots, const hr_sample *sample)
{
    for (quantity *next = plots->quantities; next < plots->quantities + MOST_QUANTITIES; next++) {
        if (!next->key) {
            next->key = sample->key, next->unit = sample->unit;
            next->against[SIZE].axis = &size_axes[sample->size_kind];
            next->against[ETA].axis = sample->size_kind == HR_SIZE_IS_PT ? &eta_axis : NULL;
            next->against[PILE_UP].axis = is_rate(next) ? &pile_up_axis : NULL;
            next->pulls.axis = &pull_axis;
        }
        if (strcmp(next->key, sample->key) == 0)
            return next;
    }
    return NULL;
}

static void add_residual(hr_plots *plots, hr_spread **spread, double value)
{
    *spread = *spread ? *spread : calloc(1, sizeof **spread);
    if (*spread)
        hr_add_to_spread(*spread, value);
    plots->lacks_memory |= !*spread;
}

static void add_sample(hr_samples *samples, const hr_sample *sample)
{
    hr_plots *plots = (hr_plots *)samples;
    quantity *to = find_quantity(plots, sample);
    if (!to || isnan(sample->value))
        return;
    double places[N_AXES] = {sample->size, sample->eta, NAN};
    char key[32];
    if (is_rate(to) && json_object_size(plots->pile_up))
        places[PILE_UP] = (double)json_object_size(json_object_get(plots->pile_up, as_key(key, sample->part)));
    for (int a = 0; a < (sample->is_below_cut ? SIZE + 1 : N_AXES); a++) {
        if (!to->against[a].axis || isnan(places[a]))
            continue;
        int bin = fill(&to->against[a], places[a]);
        if (is_rate(to))
            to->against[a].n_passed[bin] += sample->value != 0;
        else if (a < PILE_UP)
            add_residual(plots, &to->residuals[a][bin], sample->value);
    }
    if (!is_rate(to) && !sample->is_below_cut && sample->error > 0 && isfinite(sample->error))
        fill(&to->pulls, sample->value / sample->error);
}

hr_plots *hr_create_plots(const hr_chain_tools *tools)
{
    hr_plots *plots = calloc(1, sizeof *plots);
    if (!plots)
        return NULL;
    plots->samples = (hr_samples){.begin = begin_event, .add = add_sample};
    plots->tools = tools;
    plots->drawing = hr_drawing_of(tools);
    plots->pile_up = json_object();
    for (int i = 0; i < HR_MAX_DISTRIBUTIONS && plots->drawing->distributions[i].table; i++)
        plots->distributions[i].axis = &plots->drawing->distributions[i].axis;
    return plots;
}

void hr_destroy_plots(hr_plots *plots)
{
    if (!plots)
        return;
    for (int q = 0; q < MOST_QUANTITIES; q++)
        for (int a = 0; a < PILE_UP; a++)
            for (int bin = 0; bin < HR_MAX_BINS; bin++)
                free(plots->quantities[q].residuals[a][bin]);
    json_decref(plots->pile_up);
    free(plots);
}

hr_samples *hr_plots_samples(hr_plots *plots) { return &plots->samples; }

bool hr_is_rejected_row(const hr_chain_tools *tools, const char *table, const hr_frame *frame, int64_t row)
{
    const int32_t *quality = hr_frame_data(frame, "quality");
    const hr_identity *identity = quality ? hr_find_identity(hr_rules_of(tools->kind), table) : NULL;
    return identity && quality[row] >= 0 && quality[row] < identity->least_quality;
}

void hr_plot_results(hr_plots *plots, const hr_dataset *results)
{
    plots->n_events++;
    for (int i = 0; i < HR_MAX_DISTRIBUTIONS && plots->drawing->distributions[i].table; i++) {
        const hr_frame *frame = hr_dataset_find(results, plots->drawing->distributions[i].table);
        const hepreco_column *column =
            frame ? hepreco_table_column(&frame->table, plots->drawing->distributions[i].axis.key) : NULL;
        for (int64_t row = 0; column && row < frame->table.n_rows; row++)
            if (!isnan(hr_column_value(column, row)) &&
                !hr_is_rejected_row(plots->tools, plots->drawing->distributions[i].table, frame, row))
                fill(&plots->distributions[i], (double)hr_column_value(column, row));
    }
}

typedef enum { RATE, RESOLUTION, BIAS, PULLS, DISTRIBUTION } plot_kind;

/* `scale` multiplies rates and counts. */
static hr_estimate estimate_bin(plot_kind kind, const histogram *counts, hr_spread *const *spreads, int bin,
                                double scale)
{
    if (kind == RESOLUTION || kind == BIAS)
        return kind == BIAS ? hr_estimate_median(spreads[bin]) : hr_estimate_width(spreads[bin]);
    double n = (double)counts->n[bin];
    hr_estimate raw = kind == RATE ? hr_estimate_rate(counts->n_passed[bin], counts->n[bin])
                                   : (hr_estimate){n, sqrt(n + 0.25) - 0.5, sqrt(n + 0.25) + 0.5};
    return (hr_estimate){raw.value * scale, raw.below * scale, raw.above * scale};
}

static void add_plot(json_t *all, plot_kind kind, const char *key, const char *unit, const histogram *counts,
                     hr_spread *const *spreads, double scale)
{
    static const char *const kinds[] = {"rate", "resolution", "bias", "pulls", "distribution"};
    json_t *points = json_array();
    for (int bin = 0; bin < HR_MAX_BINS; bin++) {
        if (counts->n[bin] < (spreads ? FEWEST_RESIDUALS : 1))
            continue;
        hr_estimate y = estimate_bin(kind, counts, spreads, bin, scale);
        json_array_append_new(points, json_pack("{sf sf sf sf sf sf sI}", "from", hr_lower_edge(counts->axis, bin),
                                                "to", hr_lower_edge(counts->axis, bin + 1), "x",
                                                counts->sum_of_x[bin] / (double)counts->n[bin], "y", y.value, "below",
                                                y.below, "above", y.above, "n", (json_int_t)counts->n[bin]));
    }
    if (json_array_size(points)) {
        char name[128];
        snprintf(name, sizeof name, "%s/%s/%s", kinds[kind], key, counts->axis->key);
        json_object_set_new(all, name,
                            json_pack("{ss ss ss ss sb sO}", "kind", kinds[kind], "of", key, "unit", unit, "against",
                                      counts->axis->label, "logarithmic", counts->axis->is_logarithmic, "points",
                                      points));
    }
    json_decref(points);
}

static void add_fitted_value(json_t *all, const quantity *of)
{
    int64_t n_pulls = 0;
    for (int bin = 0; bin < HR_MAX_BINS; bin++)
        n_pulls += of->pulls.n[bin];
    for (int a = SIZE; a < PILE_UP; a++)
        add_plot(all, RESOLUTION, of->key, of->unit, &of->against[a], of->residuals[a], 1);
    add_plot(all, BIAS, of->key, of->unit, &of->against[SIZE], of->residuals[SIZE], 1);
    add_plot(all, PULLS, of->key, "", &of->pulls, NULL,
             1 / ((double)n_pulls * (hr_lower_edge(&pull_axis, 1) - hr_lower_edge(&pull_axis, 0))));
}

json_t *hr_plots_as_json(const hr_plots *plots)
{
    if (plots->lacks_memory)
        return NULL;
    json_t *all = json_object();
    for (const quantity *of = plots->quantities; of < plots->quantities + MOST_QUANTITIES && of->key; of++) {
        for (int a = 0; a < N_AXES && is_rate(of); a++)
            add_plot(all, RATE, of->key, of->unit, &of->against[a], NULL, 100);
        if (!is_rate(of))
            add_fitted_value(all, of);
    }
    for (int i = 0; i < HR_MAX_DISTRIBUTIONS && plots->drawing->distributions[i].table; i++)
        add_plot(all, DISTRIBUTION, plots->drawing->distributions[i].table, "", &plots->distributions[i], NULL,
                 1 / (double)plots->n_events);
    return all;
}

/* The bias and the resolution of the ECAL's amplitudes and times, by subdetector and true amplitude. */
#include "ecal/tools/hooks.h"

#include "ecal/tables.h"
#include "hepreco/ecal_id.h"
#include "math/scalar.h"
#include "tools/figures.h"
#include "tools/truth.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { N_CLASSES = 5, SWITCHED = N_CLASSES - 1, TIME_BINS = 1 << 15 };

/* Times are counted in bins of asinh(ns / linear_ns), so memory does not grow and a quantile is good to 0.1 %. */
static const double linear_ns = 0.05, bins_in_unit = 1500, most_true_ns = 1.5;

enum { LEAST_FOR_RESPONSE = 100 }; /* counts, above which noise and pile-up matter little */

#define HIT_COLUMNS(X)                                                                                                 \
    HR_ECAL_TRUTH_COLUMNS(X)                                                                                           \
    X(U8, flags, HR_REQUIRED)                                                                                          \
    X(F32, amplitude_error, HR_OPTIONAL)                                                                               \
    X(F32, time_error, HR_OPTIONAL) X(F32, hit_time, HR_OPTIONAL) X(U8, kept, HR_OPTIONAL)

HR_DECLARE_TABLE(hit_columns, HIT_COLUMNS)

static const hr_schema truth_schema = {"truth", HR_COLUMNS(HR_ECAL_TRUTH_COLUMNS)},
                       hit_schema = {"hits", HR_COLUMNS(HIT_COLUMNS)};

static const char *const class_keys[N_CLASSES] = {"0_10", "10_100", "100_1000", "above_1000", "gain_switch"};
static const char *const class_names[N_CLASSES] = {"0 to 10 counts", "10 to 100 counts", "100 to 1000 counts",
                                                   "above 1000 counts", "gain switches above 1000 counts"};

typedef struct {
    int64_t n, n_timed, times[TIME_BINS];
    double sum, squares;
} tally;

typedef struct {
    hr_sums sums;
    tally tallies[2][N_CLASSES];
    char keys[HR_MAX_SCORES][48], meanings[HR_MAX_SCORES][112];
} scores_so_far;

/* -1 for a digi that is not scored. */
static int class_of(double amplitude, double time, uint8_t flags)
{
    if (flags & HR_ECAL_SATURATED || !(fabs(time) < most_true_ns))
        return -1;
    if (flags & (HR_ECAL_HAS_GAIN_6 | HR_ECAL_HAS_GAIN_1))
        return amplitude >= 1000 ? SWITCHED : -1;
    return (amplitude >= 10) + (amplitude >= 100) + (amplitude >= 1000);
}

static void add_time(tally *counts, double ns)
{
    double place = hr_sim_asinh(ns / linear_ns) * bins_in_unit + TIME_BINS / 2.0;
    counts->times[(int)fmin(fmax(place, 0), TIME_BINS - 1)]++;
    counts->n_timed++;
}

static void add_sample(const scores_so_far *all, const char *key, const char *unit, double value, double error,
                       double amplitude)
{
    hr_add_sample(all->sums.base.samples,
                  (hr_sample){key, unit, value, error, amplitude, .eta = NAN, .is_below_cut = amplitude < 10,
                              .size_kind = HR_SIZE_IS_AMPLITUDE});
}

static hepreco_status add(void *state, const hepreco_table *const *truths, const hepreco_table *const *results,
                          int64_t event, hr_error *error)
{
    scores_so_far *all = state;
    hit_columns truth = {.rows = hr_event_rows(truths[0], &truth_schema, event)};
    hit_columns hits = {.rows = hr_event_rows(results[0], &hit_schema, event)};
    if (truth.n_rows != hits.n_rows)
        return hr_fail(error, HEPRECO_ERR_INPUT, "there are %d hits, but %d rows of truth", hits.n_rows, truth.n_rows);
    const float *time = hits.hit_time ? hits.hit_time : hits.time;
    for (int32_t row = 0; row < hits.n_rows; row++) {
        if (hits.id[row] != truth.id[row])
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "a hit has id %" PRIu32 " where the truth has %" PRIu32 ": both must be in the digis' order",
                           hits.id[row], truth.id[row]);
        hr_count(&all->sums, "poor_fits", hits.flags[row] & HR_ECAL_POOR_FIT);
        int kind = class_of(truth.amplitude[row], truth.time[row], hits.flags[row]);
        bool is_dropped = hits.kept && !hits.kept[row];
        if (kind > 0)
            hr_count(&all->sums, "dropped_hits", is_dropped);
        if (kind < 0 || is_dropped)
            continue;
        tally *counts = &all->tallies[hepreco_ecal_is_endcap(hits.id[row])][kind];
        double difference = (double)hits.amplitude[row] - truth.amplitude[row];
        counts->n++;
        counts->sum += difference;
        counts->squares += difference * difference;
        bool in_endcap = hepreco_ecal_is_endcap(hits.id[row]);
        add_sample(all, in_endcap ? "endcap_amplitude" : "barrel_amplitude", "counts", difference,
                   hits.amplitude_error ? hits.amplitude_error[row] : 0, truth.amplitude[row]);
        if (kind == 0)
            continue;
        double excess = difference / truth.amplitude[row], delay = (double)time[row] - truth.time[row];
        add_sample(all, in_endcap ? "endcap_response" : "barrel_response", "relative", excess, 0, truth.amplitude[row]);
        if (truth.amplitude[row] >= LEAST_FOR_RESPONSE)
            hr_sum_residual(&all->sums, in_endcap ? "ee" : "eb", excess, 0);
        bool has_time = !isnan(delay) && !(hits.time_error && hits.time_error[row] >= HR_ECAL_NO_TIME_NS);
        hr_count(&all->sums, "untimed_hits", !has_time);
        if (!has_time)
            continue;
        add_time(counts, delay);
        add_sample(all, in_endcap ? "endcap_time" : "barrel_time", "ns", delay,
                   hits.time_error ? hits.time_error[row] : 0, truth.amplitude[row]);
    }
    return HEPRECO_OK;
}

static double ranked_time(const tally *counts, int64_t rank)
{
    int bin = 0;
    while (bin < TIME_BINS - 1 && (rank -= counts->times[bin]) >= 0)
        bin++;
    return linear_ns * hr_sim_sinh((bin + 0.5 - TIME_BINS / 2.0) / bins_in_unit);
}

static double quantile(const tally *counts, double share)
{
    if (!counts->n_timed)
        return NAN;
    double rank = share * (double)(counts->n_timed - 1), below = ranked_time(counts, (int64_t)rank);
    return below + (rank - floor(rank)) * (ranked_time(counts, (int64_t)ceil(rank)) - below);
}

enum { OF_LARGE, OF_SMALL, BY_CLASS, OF_ALL };
static const char *const cuts[] = {
    "Kept hits that are not saturated, are truly within 1.5 ns, and have 100 counts or more",
    "The same from 10 counts on, kept or not", "The same, kept and by true amplitude", "All digis"};

static const hr_figure overall[] = {HR_BIAS(OF_LARGE, "eb_response", "eb", "", "median of fitted / true amplitude"),
                                    HR_RESOLUTION(OF_LARGE, "eb_relative_resolution", "eb", "%"),
                                    HR_BIAS(OF_LARGE, "ee_response", "ee", "", "median of fitted / true amplitude"),
                                    HR_RESOLUTION(OF_LARGE, "ee_relative_resolution", "ee", "%"),
                                    HR_RATE(OF_SMALL, "dropped_hits", "were not kept, and so are in no other figure"),
                                    HR_RATE(OF_SMALL, "untimed_hits", "of the kept have no time")};
static const hr_figure poor_fits = HR_RATE(OF_ALL, "poor_fits", "digis whose fit did not converge");

static int summarise(void *state, hr_score scores[HR_MAX_SCORES])
{
    static const char *const measures[] = {"amplitude_bias", "amplitude_resolution", "time_bias", "time_resolution"};
    static const char *const methods[] = {"mean", "standard deviation", "median", "half the 16-84 % width"};
    scores_so_far *all = state;
    int n = hr_list_figures(&all->sums, overall, HR_COUNT(overall), cuts, scores);
    scores[0].value += 1; /* the responses */
    scores[2].value += 1;
    for (int part = 0; part < 2; part++)
        for (int kind = 0; kind < N_CLASSES; kind++) {
            const tally *counts = &all->tallies[part][kind];
            double size = counts->n ? (double)counts->n : NAN, mean = counts->sum / size;
            double figures[] = {mean, sqrt(fabs(counts->squares / size - mean * mean)), quantile(counts, 0.5),
                                (quantile(counts, 0.84) - quantile(counts, 0.16)) / 2};
            for (int m = 0; m < (kind ? 4 : 2); m++, n++) {
                snprintf(all->keys[n], sizeof all->keys[n], "%s_%s_%s", part ? "ee" : "eb", measures[m],
                         class_keys[kind]);
                snprintf(all->meanings[n], sizeof all->meanings[n], "%s; %s, %s%s", methods[m],
                         part ? "endcaps" : "barrel", class_names[kind],
                         m % 2 && fabs(figures[m - 1]) > figures[m] ? "; the bias is larger" : "");
                scores[n] = (hr_score){.key = all->keys[n],
                                       .meaning = all->meanings[n],
                                       .value = figures[m],
                                       .unit = m < 2 ? "counts" : "ns",
                                       .entries = m < 2 ? counts->n : counts->n_timed,
                                       .cuts = cuts[BY_CLASS]};
            }
        }
    return n + hr_list_figures(&all->sums, &poor_fits, 1, cuts, scores + n);
}

const hr_scorer hr_ecal_scorer = {
    .truth = &truth_schema,
    .results = &hit_schema,
    .n_truth = 1,
    .n_results = 1,
    .state_bytes = sizeof(scores_so_far),
    .add = add,
    .summarise = summarise,
};

/* The figures that a scorer gives, and the sums behind them. */
#ifndef HR_TOOLS_FIGURES_H
#define HR_TOOLS_FIGURES_H

#include "io/scorer.h"
#include "tools/samples.h"
#include "tools/spread.h"

#include <math.h>

enum { HR_MAX_SCORES = 64, HR_MAX_SUMS = 24, HR_CUTS_BYTES = 320 };

/* Its texts live as long as the scorer. */
typedef struct hr_score {
    const char *key;     /* for JSON: "efficiency" */
    const char *meaning; /* for people: "findable particles with a track" */
    double value;        /* NaN if there is nothing to measure it on */
    const char *unit;    /* "%" shows a fraction as a percentage; "" for none */
    int64_t count, of;   /* where the value is their ratio, else zeros */
    int64_t entries;     /* where it is measured on a distribution, else 0 */
    const char *cuts;    /* which objects count, as a sentence. Scores with the same are shown together */
} hr_score;

/* A scorer's state starts with this. It has a sum for each key of its samples. */
typedef struct {
    hr_tally base;
    struct hr_sum {
        const char *key;
        int64_t count, of;
        hr_spread residuals, pulls;
    } by_key[HR_MAX_SUMS];
} hr_sums;

/* These two add to the sum of that key, which is a literal. */
void hr_count(hr_sums *sums, const char *key, bool passes);
void hr_sum_residual(hr_sums *sums, const char *key, double value, double error);

/* The same, unless the object is below the cut, and with a sample for the plots. `object` says where it is. */
void hr_note_rate(hr_sums *sums, const char *key, bool passes, hr_sample object);
void hr_note_residual(hr_sums *sums, const char *key, const char *unit, double value, double error, hr_sample object);

/* How a score follows from the sum whose key is `of`. `cuts` is a place in the scorer's list of them. */
typedef struct {
    enum { HR_SHARE_PASSED, HR_WIDTH_OF_PULLS, HR_MEDIAN_PULL, HR_SIZE_OF_RESIDUALS, HR_MEDIAN_RESIDUAL } kind;
    int cuts;
    const char *key, *of, *unit, *meaning;
} hr_figure;

#define HR_RATE(cuts, key, meaning) {HR_SHARE_PASSED, cuts, key, key, "%", meaning}
#define HR_PULL_WIDTH(cuts, of, meaning) {HR_WIDTH_OF_PULLS, cuts, "pull_" of, of, "", meaning}
#define HR_PULL_BIAS(cuts, of, meaning) {HR_MEDIAN_PULL, cuts, "pull_bias_" of, of, "", meaning}
#define HR_RESOLUTION(cuts, key, of, unit) {HR_SIZE_OF_RESIDUALS, cuts, key, of, unit, "68% are this near to the truth"}
#define HR_BIAS(cuts, key, of, unit, meaning) {HR_MEDIAN_RESIDUAL, cuts, key, of, unit, meaning}

/* Fills a score for each of the n figures, and returns n. */
int hr_list_figures(hr_sums *sums, const hr_figure *figures, int n, const char *const *cuts, hr_score *scores);

/* Gives a scorer all the events of these tables. */
hepreco_status hr_tally_events(const hr_scorer *scorer, hr_tally *state, const hepreco_table *const *truth,
                               const hepreco_table *const *results, hr_error *error);

#endif

/* The figures that a scorer gives, and the sums behind them. */
#ifndef HR_TOOLS_FIGURES_H
#define HR_TOOLS_FIGURES_H

#include "tools/spread.h"

#include <math.h>
#include <stdbool.h>

enum { HR_MAX_SCORES = 64, HR_CUTS_BYTES = 320 };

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

typedef struct {
    int64_t count, of;
} hr_rate;

static inline void hr_count(hr_rate *rate, bool passes)
{
    rate->count += passes;
    rate->of++;
}

static inline hr_score hr_rate_score(const char *key, const char *meaning, hr_rate rate, const char *cuts)
{
    double value = rate.of ? (double)rate.count / (double)rate.of : NAN;
    return (hr_score){key, meaning, value, "%", rate.count, rate.of, .cuts = cuts};
}

static inline hr_score hr_width_score(const char *key, const char *meaning, const hr_spread *pulls, const char *cuts)
{
    return (hr_score){key, meaning, hr_width(pulls), "", .entries = pulls->n, .cuts = cuts};
}

static inline hr_score hr_bias_score(const char *key, const char *meaning, const char *unit, const hr_spread *spread,
                                     const char *cuts)
{
    return (hr_score){key, meaning, hr_quantile(spread, 0.5), unit, .entries = spread->n, .cuts = cuts};
}

static inline hr_score hr_resolution_score(const char *key, const char *unit, const hr_spread *residuals,
                                           const char *cuts)
{
    return (hr_score){key,  "68% are this near to the truth", hr_resolution(residuals),
                      unit, .entries = residuals->n,          .cuts = cuts};
}

#endif

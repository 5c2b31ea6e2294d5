/* Axes, and the estimates in one bin with their errors. */
#ifndef HR_TOOLS_REPORT_BINNING_H
#define HR_TOOLS_REPORT_BINNING_H

#include "tools/spread.h"

#include <stdbool.h>

enum { HR_MAX_BINS = 64 };

/* Equal bins between each knot and the next. The first and the last bin also take all that lies beyond them. */
typedef struct {
    const char *key, *label;
    double knots[4];
    int bins[3];
    bool is_logarithmic;
} hr_axis;

int hr_find_bin(const hr_axis *axis, double x);
double hr_lower_edge(const hr_axis *axis, int bin);

/* A value, and its 68% interval from `value - below` to `value + above`. */
typedef struct {
    double value, below, above;
} hr_estimate;

/* With Wilson's score interval, which stays inside 0 to 1. */
hr_estimate hr_estimate_rate(int64_t n_passed, int64_t n);

hr_estimate hr_estimate_median(const hr_spread *spread);

/* Half of the range that holds the middle 68.3%. */
hr_estimate hr_estimate_width(const hr_spread *spread);

#endif

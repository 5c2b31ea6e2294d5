/* The distribution of residuals or pulls of any size, in memory that does not grow with their number. */
#ifndef HR_TOOLS_SPREAD_H
#define HR_TOOLS_SPREAD_H

#include <stdint.h>

enum { HR_SPREAD_BINS = 12000 };

/* Of a normal distribution, beyond one sigma on one side. */
#define HR_ONE_SIGMA_TAIL 0.158655

/* Bins that are 1% wide, for values of either sign from 1e-7 to 1e18. All zero, it is empty. */
typedef struct {
    int64_t n, bins[HR_SPREAD_BINS];
} hr_spread;

/* Ignores NaN. */
void hr_add_to_spread(hr_spread *spread, double value);

/* These are NaN if it is empty, and infinite if they lie beyond the bins. */
double hr_quantile(const hr_spread *spread, double share);

/* Half of the range that holds the middle 68.3%, whatever the bias. */
double hr_width(const hr_spread *spread);

/* The distance from zero that holds 68.3%, so that a bias counts too. */
double hr_resolution(const hr_spread *spread);

#endif

#include "tools/spread.h"

#include <math.h>

enum { MIDDLE = HR_SPREAD_BINS / 2 };
static const double finest = 1e-7, bins_in_unit = 100; /* of asinh(value / finest) */

void hr_add_to_spread(hr_spread *spread, double value)
{
    if (isnan(value))
        return;
    spread->bins[(int)fmin(fmax(asinh(value / finest) * bins_in_unit + MIDDLE, 0), HR_SPREAD_BINS - 1)]++;
    spread->n++;
}

/* `place` is in bins from zero. */
static double value_at(double place)
{
    return fabs(place) > MIDDLE - 1 ? copysign(INFINITY, place) : finest * sinh(place / bins_in_unit);
}

double hr_quantile(const hr_spread *spread, double share)
{
    double rest = fmin(fmax(share, 0), 1) * (double)spread->n;
    for (int bin = 0; bin < HR_SPREAD_BINS; rest -= (double)spread->bins[bin++])
        if (spread->bins[bin] && rest <= (double)spread->bins[bin])
            return value_at(bin - MIDDLE + rest / (double)spread->bins[bin]);
    return NAN;
}

double hr_width(const hr_spread *spread)
{
    return (hr_quantile(spread, 1 - HR_ONE_SIGMA_TAIL) - hr_quantile(spread, HR_ONE_SIGMA_TAIL)) / 2;
}

double hr_resolution(const hr_spread *spread)
{
    double rest = (1 - 2 * HR_ONE_SIGMA_TAIL) * (double)spread->n;
    for (int step = 0; step < MIDDLE; step++) {
        double both = (double)(spread->bins[MIDDLE + step] + spread->bins[MIDDLE - 1 - step]);
        if (both > 0 && rest <= both)
            return value_at(step + rest / both);
        rest -= both;
    }
    return NAN;
}

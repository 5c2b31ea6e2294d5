#include "tools/report/binning.h"

#include <math.h>

static double along(const hr_axis *axis, double x) { return axis->is_logarithmic ? log(x) : x; }

int hr_find_bin(const hr_axis *axis, double x)
{
    int first = 0;
    for (int piece = 0; piece < 3 && axis->bins[piece]; first += axis->bins[piece++]) {
        if (x >= axis->knots[piece + 1])
            continue;
        double low = along(axis, axis->knots[piece]), high = along(axis, axis->knots[piece + 1]),
               share = (along(axis, fmax(x, axis->knots[piece])) - low) / (high - low);
        return first + (int)fmin(share * axis->bins[piece], axis->bins[piece] - 1);
    }
    return first - 1;
}

double hr_lower_edge(const hr_axis *axis, int bin)
{
    int piece = 0;
    for (; bin > axis->bins[piece]; piece++)
        bin -= axis->bins[piece];
    double low = axis->knots[piece], high = axis->knots[piece + 1], share = (double)bin / axis->bins[piece];
    return axis->is_logarithmic ? low * pow(high / low, share) : low + (high - low) * share;
}

hr_estimate hr_estimate_rate(int64_t n_passed, int64_t n)
{
    double passed = (double)n_passed, all = (double)n, rate = passed / all, centre = (passed + 0.5) / (all + 1),
           half = sqrt(passed * (1 - rate) + 0.25) / (all + 1);
    return (hr_estimate){rate, fmax(rate - centre + half, 0), fmax(centre + half - rate, 0)};
}

/* The number of values below a quantile is binomial, whatever their distribution. */
static double error_of_quantile(const hr_spread *spread, double share)
{
    double step = sqrt(share * (1 - share) / (double)spread->n);
    return (hr_quantile(spread, share + step) - hr_quantile(spread, share - step)) / 2;
}

hr_estimate hr_estimate_median(const hr_spread *spread)
{
    double error = error_of_quantile(spread, 0.5);
    return (hr_estimate){hr_quantile(spread, 0.5), error, error};
}

hr_estimate hr_estimate_width(const hr_spread *spread)
{
    const double tail = HR_ONE_SIGMA_TAIL, correlation = tail / (1 - tail); /* of the two quantiles */
    double low = error_of_quantile(spread, tail), high = error_of_quantile(spread, 1 - tail),
           error = sqrt(low * low + high * high - 2 * correlation * low * high) / 2;
    return (hr_estimate){hr_width(spread), error, error};
}

#include "validate/pixel_pulls.h"

#include <math.h>

#define BINS_PER_SIGMA 100.

void hr_add_pull(hr_pulls *pulls, double pull)
{
    if (isnan(pull))
        return;
    pulls->bins[(int)fmin(fmax(pull * BINS_PER_SIGMA + HR_PULL_BINS / 2., 0), HR_PULL_BINS - 1)]++;
    pulls->n++;
}

/* In bins. */
static double quantile(const hr_pulls *pulls, double fraction)
{
    double rest = fraction * (double)pulls->n;
    int bin = 0;
    for (; bin < HR_PULL_BINS - 1 && rest > (double)pulls->bins[bin]; bin++)
        rest -= (double)pulls->bins[bin];
    return bin + rest / (double)pulls->bins[bin];
}

double hr_pull_width(const hr_pulls *pulls)
{
    const double tail = 0.158655; /* of a normal distribution, beyond one sigma */
    return pulls->n ? (quantile(pulls, 1 - tail) - quantile(pulls, tail)) / (2 * BINS_PER_SIGMA) : NAN;
}

void hr_perigee(double gev_per_cm, const double at[3], double q_over_pt, double eta, double phi,
                double parameters[HR_N_PARAMETERS])
{
    double k = gev_per_cm * q_over_pt; /* positive when it turns clockwise */
    double along = at[0] * cos(phi) + at[1] * sin(phi), aside = at[0] * sin(phi) - at[1] * cos(phi);
    double turn = atan2(k * along, 1 + k * aside), a = 2 * aside + k * (along * along + aside * aside);
    parameters[HR_PHI] = phi + turn;
    parameters[HR_TIP] = a / (1 + sqrt(1 + k * a));
    parameters[HR_Q_OVER_PT] = q_over_pt;
    parameters[HR_COT_THETA] = sinh(eta);
    parameters[HR_ZIP] = at[2] - sinh(eta) * (k != 0 ? turn / k : along);
}

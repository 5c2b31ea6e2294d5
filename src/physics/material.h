/* Multiple scattering, by Highland's formula (NIM 129 (1975) 497) with the constants of Lynch and Dahl. Behind x
 * radiation lengths, the angle in one plane through the track has the width
 *
 *     13.6 MeV / (beta p) * sqrt(x) * (1 + 0.038 ln x). */
#ifndef HR_PHYSICS_MATERIAL_H
#define HR_PHYSICS_MATERIAL_H

#include "math/elementary.h"
#include "physics/constants.h"

#define HR_HIGHLAND_GEV 0.0136
#define HR_HIGHLAND_LOG_FACTOR 0.038

#define HR_SILICON_LOSS 0.04 /* GeV in a radiation length of silicon and carbon, at least ionisation */
#define HR_LOSS_SPREAD 0.3f  /* of an energy loss, as a share of it */

/* The width, for one particle. */
static inline double hr_scattering_angle(double x, double beta_p)
{
    return HR_HIGHLAND_GEV * hr_sqrt(x) * (1 + HR_HIGHLAND_LOG_FACTOR * hr_log(hr_doubles_of(x))[0]) / beta_p;
}

/* Its square without the logarithm, over lanes whose `precision` is float or double. */
#define HR_SCATTERING_VARIANCE(precision, x, over_p2, over_beta2)                                                      \
    ((precision)HR_HIGHLAND_GEV * (precision)HR_HIGHLAND_GEV * (x) * (over_p2) * (over_beta2))

/* What to take for x there, to include the logarithm. */
HR_INLINE hr_doubles hr_effective_material(hr_doubles x)
{
    hr_doubles correction = hr_fma(hr_doubles_of(HR_HIGHLAND_LOG_FACTOR), hr_log(x), hr_doubles_of(1));
    return x * correction * correction;
}

#endif

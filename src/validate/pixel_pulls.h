/* The errors of fitted parameters, in units of the errors that the fit claims. */
#ifndef HR_VALIDATE_PIXEL_PULLS_H
#define HR_VALIDATE_PIXEL_PULLS_H

#include <stdint.h>

enum { HR_PHI, HR_TIP, HR_Q_OVER_PT, HR_COT_THETA, HR_ZIP, HR_N_PARAMETERS };
enum { HR_PULL_BINS = 4000 };

/* A histogram, so that its memory does not grow. All zero, it is empty. */
typedef struct {
    int64_t n, bins[HR_PULL_BINS];
} hr_pulls;

/* Ignores NaN. */
void hr_add_pull(hr_pulls *pulls, double pull);

/* Half of the range that holds the middle 68.3%. NaN if there are none. */
double hr_pull_width(const hr_pulls *pulls);

/* The parameters at the closest approach to the beam, of a helix through a point. gev_per_cm is pT over the radius. */
void hr_perigee(double gev_per_cm, const double at[3], double q_over_pt, double eta, double phi,
                double parameters[HR_N_PARAMETERS]);

#endif

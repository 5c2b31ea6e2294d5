/* Fitted pixel tracks against their particles: residuals, pulls, and the test of the whole covariance. */
#ifndef HR_PIXEL_TOOLS_SCORE_FITS_H
#define HR_PIXEL_TOOLS_SCORE_FITS_H

#include "pixel/tools/score_event.h"

enum { HR_PHI, HR_TIP, HR_Q_OVER_PT, HR_COT_THETA, HR_ZIP, HR_N_PARAMETERS };

/* All zero, it is empty. */
typedef struct {
    hr_spread pulls[HR_N_PARAMETERS], pt, tip, zip; /* pt is relative */
    hr_rate failures, all_failures, wrong_charge;
} hr_fit_sums;

/* The parameters at the closest approach to the beam, of a helix through a point. gev_per_cm is pT over the radius. */
void hr_perigee(double gev_per_cm, const double at[3], double q_over_pt, double eta, double phi,
                double perigee[HR_N_PARAMETERS]);

/* `is_first`: no earlier track matched the particle. */
void hr_judge_fit(hr_fit_sums *sums, const hr_scored_event *event, int32_t track, int32_t particle, bool is_first);

/* Returns how many there are. The widths of the five pulls come first. */
int hr_list_fit_scores(const hr_fit_sums *sums, const char *cuts, hr_score *scores);

#endif

/* Fitted pixel tracks against their particles: residuals, pulls, and the test of the whole covariance. */
#include "pixel/tools/score_event.h"

/* 99% of a chi2 with five degrees of freedom lies below this. */
static const double chi2_limit = 15.0863;

static const char *const keys[HR_N_PARAMETERS] = {"phi", "tip", "q_over_pt", "cot_theta", "zip"};
static const char *const units[HR_N_PARAMETERS] = {"rad", "cm", "1/GeV", "", "cm"};

void hr_perigee(double gev_per_cm, const double at[3], double q_over_pt, double eta, double phi,
                double perigee[HR_N_PARAMETERS])
{
    double k = gev_per_cm * q_over_pt; /* positive when it turns clockwise */
    double along = at[0] * cos(phi) + at[1] * sin(phi), aside = at[0] * sin(phi) - at[1] * cos(phi);
    double turn = atan2(k * along, 1 + k * aside), a = 2 * aside + k * (along * along + aside * aside);
    perigee[HR_PHI] = phi + turn;
    perigee[HR_TIP] = a / (1 + sqrt(1 + k * a));
    perigee[HR_Q_OVER_PT] = q_over_pt;
    perigee[HR_COT_THETA] = sinh(eta);
    perigee[HR_ZIP] = at[2] - sinh(eta) * (k != 0 ? turn / k : along);
}

/* Of the residuals under the track's covariance, by Cholesky's method. NaN unless that is positive definite. */
static double chi2_to_truth(const hr_scored_tracks *t, int32_t track, const double residuals[HR_N_PARAMETERS])
{
    double c[HR_N_PARAMETERS][HR_N_PARAMETERS] = {{t->var_phi[track]},
                                                  {t->cov_phi_tip[track], t->var_tip[track]},
                                                  {t->cov_phi_q[track], t->cov_tip_q[track], t->var_q_over_pt[track]},
                                                  {0, 0, 0, t->var_cot_theta[track]},
                                                  {0, 0, 0, t->cov_cot_zip[track], t->var_zip[track]}};
    double whitened[HR_N_PARAMETERS], chi2 = 0;
    for (int i = 0; i < HR_N_PARAMETERS; i++) {
        whitened[i] = residuals[i];
        for (int j = 0; j <= i; j++) {
            for (int k = 0; k < j; k++)
                c[i][j] -= c[i][k] * c[j][k];
            c[i][j] = j < i ? c[i][j] / c[j][j] : sqrt(c[i][i]);
            whitened[i] = j < i ? whitened[i] - c[i][j] * whitened[j] : whitened[i] / c[i][i];
        }
        chi2 += whitened[i] * whitened[i];
    }
    return chi2;
}

static bool has_covariance(const hr_scored_tracks *t)
{
    return t->var_phi && t->var_tip && t->var_q_over_pt && t->var_cot_theta && t->var_zip && t->cov_phi_tip &&
           t->cov_phi_q && t->cov_tip_q && t->cov_cot_zip;
}

void hr_judge_fit(const hr_scored_event *event, int32_t track, int32_t particle, bool is_first)
{
    const hr_scored_tracks *t = &event->tracks;
    const hr_true_particles *p = &event->particles;
    if (!(p->charge && p->eta && p->phi && p->vz && t->charge && t->eta && t->phi && t->tip && t->zip) ||
        !hr_is_particle_in_reach(event, particle) || p->charge[particle] * event->settings->score_charge < 0)
        return;
    double truth[HR_N_PARAMETERS];
    hr_perigee(event->gev_per_cm, (double[]){p->vx[particle], p->vy[particle], p->vz[particle]},
               p->charge[particle] / (double)p->pt[particle], p->eta[particle], p->phi[particle], truth);
    const double residuals[] = {remainder(t->phi[track] - truth[HR_PHI], 2 * M_PI), t->tip[track] - truth[HR_TIP],
                                t->charge[track] / (double)t->pt[track] - truth[HR_Q_OVER_PT],
                                sinh((double)t->eta[track]) - truth[HR_COT_THETA], t->zip[track] - truth[HR_ZIP]};
    bool is_scored = is_first && hr_is_hard(event->settings, p->pt[particle]);
    if (has_covariance(t)) {
        bool fails = !(chi2_to_truth(t, track, residuals) <= chi2_limit);
        hr_count(event->sums, "chi2_failures_all", fails);
        if (is_scored)
            hr_count(event->sums, "chi2_failures", fails);
    }
    if (!is_first)
        return;

    const float *variances[] = {t->var_phi, t->var_tip, t->var_q_over_pt, t->var_cot_theta, t->var_zip};
    hr_sample object = {.size = p->pt[particle], .eta = p->eta[particle], .is_below_cut = !is_scored};
    hr_note_residual(event->sums, "pt", "relative", t->pt[track] / (double)p->pt[particle] - 1, 0, object);
    for (int i = 0; i < HR_N_PARAMETERS; i++)
        hr_note_residual(event->sums, keys[i], units[i], residuals[i], variances[i] ? sqrtf(variances[i][track]) : NAN,
                         object);
    if (is_scored)
        hr_count(event->sums, "wrong_charge", t->charge[track] * p->charge[particle] <= 0);
}

#include "pixel/tools/score_fits.h"

/* 99% of a chi2 with five degrees of freedom lies below this. */
static const double chi2_limit = 15.0863;

static const struct {
    const char *name, *unit, *width_key, *width, *bias_key, *bias;
} parameters[HR_N_PARAMETERS] = {
    {"phi", "rad", "pull_phi", "width of the pulls of phi", "pull_bias_phi", "median of the pulls of phi"},
    {"tip", "cm", "pull_tip", "of tip", "pull_bias_tip", "of tip"},
    {"q_over_pt", "1/GeV", "pull_q_over_pt", "of q/pT", "pull_bias_q_over_pt", "of q/pT"},
    {"cot_theta", "", "pull_cot_theta", "of cot theta", "pull_bias_cot_theta", "of cot theta"},
    {"zip", "cm", "pull_zip", "of zip", "pull_bias_zip", "of zip"}};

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

void hr_judge_fit(hr_fit_sums *sums, const hr_scored_event *event, int32_t track, int32_t particle, bool is_first)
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
        hr_count(&sums->all_failures, fails);
        if (is_scored)
            hr_count(&sums->failures, fails);
    }
    if (!is_first)
        return;

    const float *variances[] = {t->var_phi, t->var_tip, t->var_q_over_pt, t->var_cot_theta, t->var_zip};
    hr_sample sample = {"pt",
                        "relative",
                        t->pt[track] / (double)p->pt[particle] - 1,
                        .size = p->pt[particle],
                        .eta = p->eta[particle],
                        .is_below_cut = !is_scored};
    hr_add_sample(event->samples, sample);
    if (is_scored) {
        hr_add_to_spread(&sums->pt, sample.value);
        hr_add_to_spread(&sums->tip, residuals[HR_TIP]);
        hr_add_to_spread(&sums->zip, residuals[HR_ZIP]);
        hr_count(&sums->wrong_charge, t->charge[track] * p->charge[particle] <= 0);
    }
    for (int i = 0; i < HR_N_PARAMETERS; i++) {
        sample.key = parameters[i].name, sample.unit = parameters[i].unit, sample.value = residuals[i];
        sample.error = variances[i] ? sqrtf(variances[i][track]) : NAN;
        hr_add_sample(event->samples, sample);
        if (is_scored)
            hr_add_to_spread(&sums->pulls[i], sample.value / sample.error);
    }
}

int hr_list_fit_scores(const hr_fit_sums *sums, const char *cuts, hr_score *scores)
{
    int n = 0;
    for (int i = 0; i < HR_N_PARAMETERS; i++)
        scores[n++] = hr_width_score(parameters[i].width_key, parameters[i].width, &sums->pulls[i], cuts);
    for (int i = 0; i < HR_N_PARAMETERS; i++)
        scores[n++] = hr_bias_score(parameters[i].bias_key, parameters[i].bias, "", &sums->pulls[i], cuts);
    scores[n++] = hr_rate_score("chi2_failures", "fail a 99% chi2 test of their five parameters", sums->failures, cuts);
    scores[n++] =
        hr_rate_score("chi2_failures_all", "the same with duplicates, and at any pT", sums->all_failures, cuts);
    scores[n++] = hr_rate_score("wrong_charge", "have the wrong charge", sums->wrong_charge, cuts);
    scores[n++] = hr_resolution_score("pt_resolution", "%", &sums->pt, cuts);
    scores[n++] = hr_bias_score("pt_bias", "median of fitted / true - 1", "%", &sums->pt, cuts);
    scores[n++] = hr_resolution_score("tip_resolution", "cm", &sums->tip, cuts);
    scores[n++] = hr_bias_score("tip_bias", "median of fitted - true", "cm", &sums->tip, cuts);
    scores[n++] = hr_resolution_score("zip_resolution", "cm", &sums->zip, cuts);
    scores[n++] = hr_bias_score("zip_bias", "median of fitted - true", "cm", &sums->zip, cuts);
    return n;
}

/* From an event's tuples to its fits, whichever the method: grouping by length, choosing hits, storing results. */
#ifndef HR_PIXEL_FIT_TUPLES_H
#define HR_PIXEL_FIT_TUPLES_H

#include "pixel/fit/gather.h"
#include "pixel/stage.h"

hr_pixel_step HR_NAME(hr_fit_long_tuples), HR_NAME(hr_fit_riemann_tuples);

#define HR_FIT_MEMBER(kind, name, role) hr_floats name;
typedef struct {
    HR_FIT_VALUES(HR_FIT_MEMBER)
    hr_floats direction_x, direction_y;
} hr_fit_values;

/* Makes room for the fits, says that none is done, and lists the tuples by the number of hits that are fitted. */
HR_INLINE void hr_open_fits(hr_team *team, const hr_pixel_settings *settings, hr_pixel_event *event)
{
    const hr_tuples tuples = event->tuples;
    int32_t n = tuples.n, *length = HR_SCRATCH(team, int32_t, n);
    int32_t most = settings->fit_as_4 ? hr_min(4, settings->max_fit_hits) : settings->max_fit_hits;
    hr_lists groups = hr_keep_lists(team, HR_MAX_FIT_HITS + 1, n);
    hr_fits_by_tuple fits = {.fitted = HR_KEEP(team, int32_t, n)};
#define HR_KEEP_FIT_COLUMN(kind, name, role) fits.name = HR_KEEP(team, float, n);
    HR_FIT_VALUES(HR_KEEP_FIT_COLUMN)
    HR_FOR (team, t, n) {
        int32_t n_hits = tuples.hits.first[t + 1] - tuples.hits.first[t];
        length[t] = tuples.quality[t] == HR_DUPLICATE ? -1 : hr_min(n_hits, most);
        fits.fitted[t] = 0;
    }
#define HR_CLEAR_COLUMN(kind, name, role)                                                                              \
    HR_FOR (team, t, n)                                                                                                \
        fits.name[t] = 0;
    HR_FIT_VALUES(HR_CLEAR_COLUMN)
    HR_SINGLE (team) {
        event->fits = fits;
        event->tuples_by_length = groups;
    }
    hr_group(team, length, n, HR_MAX_FIT_HITS + 1, groups);
}

/* Adds this thread's good fits to the rows of the table. */
HR_INLINE void hr_count_fits(const hr_pixel_args *args, int32_t e, int32_t count)
{
    if (count)
        hr_atomic_add(&hr_event(args, e)->rows[HR_PIXEL_FITS], count);
}

/* Gathering is much code, which only a GPU's registers repay unrolling. */
#if HR_LANES == 1
#define HR_EACH_HIT HR_EACH
#else
#define HR_EACH_HIT(i, n)                                                                                              \
    HR_PRAGMA(GCC unroll 1)                                                                                            \
    for (int i = 0; i < (n); i++)
#endif

/* The n fitted hits of each tuple: the first ones, or ones spread evenly that end with the outermost. */
HR_INLINE void hr_gather_tuples(const hr_pixel_config *config, const hr_pixel_event *event, hr_ints tuple, int n,
                                hr_fit_hit *hits)
{
    hr_ints first = hr_gather(event->tuples.hits.first, tuple), length = hr_ints_of(n);
    if (!config->settings.fit_as_4 && n == config->settings.max_fit_hits)
        length = hr_gather(event->tuples.hits.first + 1, tuple) - first;
    bool skips = hr_any(length != n);
    HR_EACH_HIT (i, n) {
        hr_ints place = hr_ints_of(i);
        if (skips)
            place = i == n - 1 ? length - 1 : hr_to_ints(hr_to_floats(i * length) / (float)n + 0.5F);
        hr_gather_hit(config, &event->hits, hr_gather(event->tuples.hits.values, first + place), &hits[i]);
    }
}

HR_INLINE void hr_narrow_fit(const hr_pixel_config *config, const hr_fit *fit, int half, hr_fit_values *values)
{
    const hr_doubles *circle = fit->circle.covariance, *line = fit->line.covariance;
    double to_q_over_pt = config->gev_per_cm < 0 ? -config->over_gev_per_cm : config->over_gev_per_cm;
    hr_from_doubles(&values->direction_x, half, fit->circle.direction.x);
    hr_from_doubles(&values->direction_y, half, fit->circle.direction.y);
    hr_from_doubles(&values->tip, half, fit->circle.tip);
    hr_from_doubles(&values->q_over_pt, half, fit->circle.k * to_q_over_pt);
    hr_from_doubles(&values->cot_theta, half, fit->line.cot_theta);
    hr_from_doubles(&values->zip, half, fit->line.zip);
    hr_from_doubles(&values->var_phi, half, circle[HR_PHI_PHI]);
    hr_from_doubles(&values->var_tip, half, circle[HR_TIP_TIP]);
    hr_from_doubles(&values->var_q_over_pt, half, circle[HR_K_K] * (to_q_over_pt * to_q_over_pt));
    hr_from_doubles(&values->cov_phi_tip, half, circle[HR_PHI_TIP]);
    hr_from_doubles(&values->cov_phi_q, half, circle[HR_PHI_K] * to_q_over_pt);
    hr_from_doubles(&values->cov_tip_q, half, circle[HR_TIP_K] * to_q_over_pt);
    hr_from_doubles(&values->var_cot_theta, half, line[HR_COT_COT]);
    hr_from_doubles(&values->cov_cot_zip, half, line[HR_COT_ZIP]);
    hr_from_doubles(&values->var_zip, half, hr_select(fit->is_good, line[HR_ZIP_ZIP], hr_doubles_of(0)));
    hr_from_doubles(&values->chi2_circle, half, fit->circle.chi2);
    hr_from_doubles(&values->chi2_line, half, fit->line.chi2);
}

/* Completes the values, stores those of the first `count` lanes that are good, and returns their number. */
HR_INLINE int32_t hr_store_fits(const hr_fits_by_tuple *fits, hr_ints tuple, int32_t count, int n,
                                hr_fit_values *values)
{
    const float most_pt = 1e9F; /* GeV: for a straight track */
    values->pt = 1 / hr_max(hr_abs(values->q_over_pt), hr_floats_of(1 / most_pt));
    values->eta = hr_asinh(values->cot_theta);
    values->phi = hr_atan2(values->direction_y, values->direction_x);
    values->chi2 = (values->chi2_circle + values->chi2_line) / (float)(2 * n - 5);
    hr_floats size = hr_abs(values->direction_x) + hr_abs(values->direction_y) + values->cot_theta * values->cot_theta;
#define HR_ADD_SIZE(kind, name, role) size += hr_abs(values->name);
    HR_FIT_VALUES(HR_ADD_SIZE)
    hr_mask is_good = (size <= FLT_MAX) & (values->var_phi > 0) & (values->var_tip >= 0) & (values->var_q_over_pt > 0) &
                      (values->var_cot_theta > 0) & (values->var_zip >= FLT_MIN) & (hr_count_from(0) < count);
    HR_FOR_CHOSEN (lane, 0, is_good) {
        int32_t t = tuple[lane];
        fits->fitted[t] = 1;
#define HR_STORE_VALUE(kind, name, role) fits->name[t] = values->name[lane];
        HR_FIT_VALUES(HR_STORE_VALUE)
    }
    return hr_count_lanes(is_good);
}

/* A kernel can call no function pointer, so a file names its method as HR_FIT_METHOD before it includes this one. */
#ifdef HR_FIT_METHOD
/* Fits the tuples with n hits. Lanes past the end repeat the last tuple. */
HR_INLINE void hr_fit_group(const hr_team *team, const hr_pixel_args *args, int32_t e, int n)
{
    const hr_pixel_config *config = &args->config;
    const hr_pixel_event *event = hr_event(args, e);
    const hr_lists groups = event->tuples_by_length;
    int32_t count = HR_IF_RUNNING(team, groups.first[n + 1] - groups.first[n]), n_good = 0;
    if (count == 0)
        return;
    const hr_team turned = hr_turned_team(team, HR_DEVICE               ? (groups.first[n] / 64 + n) * 64
                                                : n > HR_SHORT_FIT_HITS ? n
                                                                        : 0);
    HR_FOR_LANES (&turned, first, count, HR_LANES) {
        hr_ints tuple = hr_gather(groups.values + groups.first[n], hr_min(hr_count_from(first), hr_ints_of(count - 1)));
        hr_fit_hit hits[HR_FIT_ROOM];
        hr_fit_values values;
        hr_gather_tuples(config, event, tuple, n, hits);
        HR_PRAGMA(GCC unroll 1)
        for (int half = 0; half < HR_DOUBLES_IN_FLOATS; half++) {
            hr_fit fit;
            HR_FIT_METHOD(config, hits, half, n, &fit);
            hr_narrow_fit(config, &fit, half, &values);
        }
        n_good += hr_store_fits(&event->fits, tuple, count - first, n, &values);
    }
    hr_count_fits(args, e, n_good);
}
#endif

#endif

/* The removal of duplicates in later CMSSW, which compares the tracks on a cell or a hit two by two.
 * Each step judges by the qualities before it, so the order of the tracks does not matter. */
#ifndef HR_PIXEL_RIVALS_H
#define HR_PIXEL_RIVALS_H

#include "pixel/cleaning.h"

typedef enum { HR_ON_CELL, HR_ALIKE_ON_HIT, HR_SHORTER_ON_HIT, HR_TRIPLET_ON_HIT, HR_N_RIVAL_STEPS } hr_rival_step;

typedef struct {
    const hr_contest *contest;
    const hr_pixel_settings *settings;
    const int32_t *layer_of_hit, *n_layers; /* the second by tuple */
} hr_rivalry;

/* q/pT and cot theta both agree within 5 sigma. */
HR_INLINE bool hr_are_alike(const hr_fits_by_tuple *fits, int32_t a, int32_t b)
{
    float dq = fits->q_over_pt[a] - fits->q_over_pt[b], dcot = fits->cot_theta[a] - fits->cot_theta[b];
    return dq * dq <= 25 * (fits->var_q_over_pt[a] + fits->var_q_over_pt[b]) &&
           dcot * dcot <= 25 * (fits->var_cot_theta[a] + fits->var_cot_theta[b]);
}

/* The best quality that track t may keep beside `rival`, on a cell or a hit that they share. */
HR_INLINE int32_t hr_judge(const hr_rivalry *all, hr_rival_step step, int32_t t, int32_t rival, int32_t shared)
{
    const hr_contest *contest = all->contest;
    const int32_t *quality = contest->quality, *n_layers = all->n_layers;
    int32_t duplicate = all->settings->duplicates_stay_loose ? HR_LOOSE : HR_DUPLICATE;
    bool is_nearer = hr_standing(contest, rival) < hr_standing(contest, t);
    bool is_better = quality[rival] != quality[t] ? quality[rival] > quality[t] : is_nearer;
    bool is_longer = n_layers[rival] > n_layers[t];
    if (step == HR_ON_CELL && is_better)
        return hr_are_alike(contest->fits, t, rival) ? duplicate : HR_LOOSE;
    if (step == HR_ALIKE_ON_HIT && (is_longer || (n_layers[rival] == n_layers[t] && is_better)) &&
        hr_are_alike(contest->fits, t, rival))
        return duplicate;
    if (step == HR_SHORTER_ON_HIT && is_longer && quality[rival] == HR_HIGH_PURITY && n_layers[rival] >= 4 &&
        (all->layer_of_hit[shared] > 0 || n_layers[t] <= all->settings->layer0_sharing_above))
        return duplicate;
    float tip = hr_abs(contest->fits->tip[t]), rival_tip = hr_abs(contest->fits->tip[rival]);
    if (step == HR_TRIPLET_ON_HIT && n_layers[t] == 3 && (rival_tip < tip || (rival_tip == tip && rival > t)))
        return HR_LOOSE;
    return HR_HIGH_PURITY;
}

/* Lists the good tracks on each cell or hit; `places` is contest->cells or contest->hits.values. */
HR_INLINE hr_lists hr_list_rivals(hr_team *team, const hr_contest *contest, int32_t n_tuples, const int32_t *places,
                                  int32_t n_places)
{
    int32_t n = contest->hits.first[n_tuples];
    int32_t *bucket = HR_SCRATCH(team, int32_t, n), *tuple = HR_SCRATCH(team, int32_t, n);
    hr_lists lists = hr_scratch_lists(team, n_places, n);
    if (!hr_is_running(team))
        return lists;
    HR_FOR (team, t, n_tuples)
        HR_FOR_ENTRIES (contest, t, i) {
            bucket[i] = contest->quality[t] >= HR_LOOSE ? places[i] : -1;
            tuple[i] = t;
        }
    hr_group(team, bucket, n, n_places, lists);
    HR_FOR (team, i, lists.first[n_places])
        lists.values[i] = tuple[lists.values[i]];
    hr_barrier(team);
    return lists;
}

HR_INLINE void hr_clean_rivals(hr_team *team, const hr_pixel_args *args, int32_t e, const hr_contest *contest)
{
    int32_t n_tuples = args->events[e].tuples.n;
    int32_t *n_layers = HR_SCRATCH(team, int32_t, n_tuples), *verdict = HR_SCRATCH(team, int32_t, contest->n);
    if (!hr_is_running(team))
        return;
    hr_rivalry all = {contest, &args->config.settings, args->events[e].hits.layer, n_layers};
    HR_FOR (team, t, n_tuples) {
        n_layers[t] = 1;
        HR_FOR_ENTRIES (contest, t, i)
            n_layers[t] += contest->cells[i] >= 0;
    }
    size_t mark = team->scratch;
    for (hr_rival_step step = HR_ON_CELL; step < HR_N_RIVAL_STEPS; step++) {
        if (!(step == HR_ON_CELL ? all.settings->doublet_cleaner : all.settings->hit_cleaner))
            continue;
        const int32_t *places = step == HR_ON_CELL ? contest->cells : contest->hits.values;
        int32_t n_places = step == HR_ON_CELL ? contest->n_cells : contest->n_hits;
        hr_lists rivals = hr_list_rivals(team, contest, n_tuples, places, n_places);
        if (!hr_is_running(team) || hr_is_too_much(team, args, hr_count_pairs_within(team, rivals, n_places)))
            return;
        HR_FOR (team, k, contest->n) {
            int32_t t = contest->tuple[k], quality = contest->quality[t];
            HR_FOR_ENTRIES (contest, t, i) {
                if (places[i] < 0)
                    continue;
                for (int32_t r = rivals.first[places[i]]; r < rivals.first[places[i] + 1] && quality >= HR_LOOSE; r++)
                    quality = hr_min(quality, hr_judge(&all, step, t, rivals.values[r], places[i]));
            }
            verdict[k] = quality;
        }
        hr_barrier(team);
        HR_FOR (team, k, contest->n)
            contest->quality[contest->tuple[k]] = verdict[k];
        hr_barrier(team);
        team->scratch = mark;
    }
}

#endif

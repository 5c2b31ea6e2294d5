/* The removal of duplicates in later CMSSW, which compares the tracks on a cell or a hit two by two.
 * Each step judges by the qualities before it, so the order of the tracks does not matter. */
#ifndef HR_PIXEL_DUPLICATES_BY_LIKENESS_H
#define HR_PIXEL_DUPLICATES_BY_LIKENESS_H

#include "pixel/duplicates_by_tip.h"

typedef enum {
    HR_ON_CELL,
    HR_ALIKE_ON_HIT,
    HR_SHORTER_ON_HIT,
    HR_TRIPLET_ON_HIT,
    HR_N_LIKENESS_STEPS
} hr_likeness_step;

typedef struct {
    const hr_good_tuples *good;
    const hr_pixel_settings *settings;
    const int32_t *layer_of_hit, *n_layers; /* the second by tuple */
} hr_likeness;

/* q/pT and cot theta both agree within 5 sigma. */
HR_INLINE bool hr_are_alike(const hr_fits_by_tuple *fits, int32_t a, int32_t b)
{
    float dq = fits->q_over_pt[a] - fits->q_over_pt[b], dcot = fits->cot_theta[a] - fits->cot_theta[b];
    return dq * dq <= 25 * (fits->var_q_over_pt[a] + fits->var_q_over_pt[b]) &&
           dcot * dcot <= 25 * (fits->var_cot_theta[a] + fits->var_cot_theta[b]);
}

/* The best quality that track t may keep beside `other`, on a cell or a hit that they share. */
HR_INLINE int32_t hr_quality_beside(const hr_likeness *all, hr_likeness_step step, int32_t t, int32_t other,
                                    int32_t shared)
{
    const hr_good_tuples *good = all->good;
    const int32_t *quality = good->quality, *n_layers = all->n_layers;
    int32_t duplicate = all->settings->duplicates_stay_loose ? HR_LOOSE : HR_DUPLICATE;
    bool is_nearer = hr_tip_key(good, other) < hr_tip_key(good, t);
    bool is_better = quality[other] != quality[t] ? quality[other] > quality[t] : is_nearer;
    bool is_longer = n_layers[other] > n_layers[t];
    if (step == HR_ON_CELL && is_better)
        return hr_are_alike(good->fits, t, other) ? duplicate : HR_LOOSE;
    if (step == HR_ALIKE_ON_HIT && (is_longer || (n_layers[other] == n_layers[t] && is_better)) &&
        hr_are_alike(good->fits, t, other))
        return duplicate;
    if (step == HR_SHORTER_ON_HIT && is_longer && quality[other] == HR_HIGH_PURITY && n_layers[other] >= 4 &&
        (all->layer_of_hit[shared] > 0 || n_layers[t] <= all->settings->layer0_sharing_above))
        return duplicate;
    float tip = hr_abs(good->fits->tip[t]), other_tip = hr_abs(good->fits->tip[other]);
    if (step == HR_TRIPLET_ON_HIT && n_layers[t] == 3 && (other_tip < tip || (other_tip == tip && other > t)))
        return HR_LOOSE;
    return HR_HIGH_PURITY;
}

/* Lists the good tracks on each cell or hit; `places` is good->cells or good->hits.values. */
HR_INLINE hr_lists hr_list_sharing(hr_team *team, const hr_good_tuples *good, int32_t n_tuples, const int32_t *places,
                                   int32_t n_places)
{
    int32_t n = HR_IF_RUNNING(team, good->hits.first[n_tuples]);
    int32_t *bucket = HR_SCRATCH(team, int32_t, n), *tuple = HR_SCRATCH(team, int32_t, n);
    hr_lists lists = hr_scratch_lists(team, n_places, n);
    HR_FOR (team, t, n_tuples)
        HR_FOR_ENTRIES (good, t, i) {
            bucket[i] = good->quality[t] >= HR_LOOSE ? places[i] : -1;
            tuple[i] = t;
        }
    hr_group(team, bucket, n, n_places, lists);
    HR_FOR (team, i, lists.first[n_places])
        lists.values[i] = tuple[lists.values[i]];
    hr_barrier(team);
    return lists;
}

HR_INLINE void hr_clean_by_likeness(hr_team *team, const hr_pixel_args *args, int32_t e, const hr_good_tuples *good)
{
    int32_t n_tuples = args->events[e].tuples.n;
    int32_t *n_layers = HR_SCRATCH(team, int32_t, n_tuples), *lowered = HR_SCRATCH(team, int32_t, good->n);
    hr_likeness all = {good, &args->config.settings, args->events[e].hits.layer, n_layers};
    HR_FOR (team, t, n_tuples) {
        n_layers[t] = 1;
        HR_FOR_ENTRIES (good, t, i)
            n_layers[t] += good->cells[i] >= 0;
    }
    size_t mark = team->scratch;
    for (hr_likeness_step step = HR_ON_CELL; step < HR_N_LIKENESS_STEPS; step++) {
        if (!(step == HR_ON_CELL ? all.settings->doublet_cleaner : all.settings->hit_cleaner))
            continue;
        const int32_t *places = step == HR_ON_CELL ? good->cells : good->hits.values;
        int32_t n_places = step == HR_ON_CELL ? good->n_cells : good->n_hits;
        hr_lists sharing = hr_list_sharing(team, good, n_tuples, places, n_places);
        hr_count_work(team, args, hr_count_pairs_within(team, sharing, n_places));
        HR_FOR (team, k, good->n) {
            int32_t t = good->tuple[k], quality = good->quality[t];
            HR_FOR_ENTRIES (good, t, i) {
                if (places[i] < 0)
                    continue;
                for (int32_t r = sharing.first[places[i]]; r < sharing.first[places[i] + 1] && quality >= HR_LOOSE; r++)
                    quality = hr_min(quality, hr_quality_beside(&all, step, t, sharing.values[r], places[i]));
            }
            lowered[k] = quality;
        }
        hr_barrier(team);
        HR_FOR (team, k, good->n)
            good->quality[good->tuple[k]] = lowered[k];
        hr_barrier(team);
        team->scratch = mark;
    }
}

#endif

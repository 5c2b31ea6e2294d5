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

/* The tracks on each hit that several share, hit after hit. A place here is an "entry". */
typedef struct {
    int32_t n, *hit, *cell, *tuple, *n_layers, *quality;
    float *tip, *q, *var_q, *cot, *var_cot; /* |tip|, q/pT and cot theta */
} hr_shared_hits;

/* q/pT and cot theta both agree within 5 sigma. */
HR_INLINE hr_mask hr_are_alike(const hr_shared_hits *on, int32_t a, int32_t b)
{
    hr_floats dq = hr_load(on->q + a) - hr_load(on->q + b), dcot = hr_load(on->cot + a) - hr_load(on->cot + b);
    return (dq * dq <= 25 * (hr_load(on->var_q + a) + hr_load(on->var_q + b))) &
           (dcot * dcot <= 25 * (hr_load(on->var_cot + a) + hr_load(on->var_cot + b)));
}

/* The best quality that the tracks of the entries from `own` on may keep, beside those from `other` on. */
HR_INLINE hr_ints hr_quality_beside(const hr_pixel_settings *settings, const hr_shared_hits *on, hr_likeness_step step,
                                    int32_t own, int32_t other, hr_mask is_on_layer0)
{
    hr_ints quality = hr_load(on->quality + own), other_quality = hr_load(on->quality + other);
    hr_ints n_layers = hr_load(on->n_layers + own), other_layers = hr_load(on->n_layers + other);
    hr_ints tuple = hr_load(on->tuple + own), other_tuple = hr_load(on->tuple + other);
    hr_floats tip = hr_load(on->tip + own), other_tip = hr_load(on->tip + other);
    hr_mask is_nearer = (other_tip < tip) | ((other_tip == tip) & (other_tuple < tuple));
    hr_mask is_better = (other_quality > quality) | ((other_quality == quality) & is_nearer);
    hr_mask is_longer = other_layers > n_layers, is_duplicate = {0}, is_loose = {0};
    if (step == HR_ON_CELL) {
        hr_ints cell = hr_load(on->cell + own);
        is_loose = is_better & (cell >= 0) & (hr_load(on->cell + other) == cell);
        is_duplicate = is_loose & hr_are_alike(on, own, other);
    } else if (step == HR_ALIKE_ON_HIT) {
        is_duplicate = (is_longer | ((other_layers == n_layers) & is_better)) & hr_are_alike(on, own, other);
    } else if (step == HR_SHORTER_ON_HIT) {
        is_duplicate = is_longer & (other_quality == HR_HIGH_PURITY) & (other_layers >= 4) &
                       (~is_on_layer0 | (n_layers <= settings->layer0_sharing_above));
    } else {
        is_loose = (n_layers == 3) & ((other_tip < tip) | ((other_tip == tip) & (other_tuple > tuple)));
    }
    return hr_select(is_duplicate, hr_ints_of(settings->duplicates_stay_loose ? HR_LOOSE : HR_DUPLICATE),
                     hr_select(is_loose, hr_ints_of(HR_LOOSE), hr_ints_of(HR_HIGH_PURITY)));
}

HR_INLINE hr_shared_hits hr_list_shared_hits(hr_team *team, const hr_pixel_args *args, int32_t n_tuples,
                                             const hr_good_tuples *good)
{
    int32_t n = HR_IF_RUNNING(team, good->hits.first[n_tuples]);
    int32_t *hit = HR_SCRATCH(team, int32_t, n), *tuple = HR_SCRATCH(team, int32_t, n);
    int32_t *n_layers = HR_SCRATCH(team, int32_t, n_tuples), *place = HR_SCRATCH(team, int32_t, n);
    int32_t *first = HR_SCRATCH(team, int32_t, good->n_hits + 1);
    hr_team_fill(team, first, good->n_hits, 0);
    hr_team_fill(team, hit, n, -1);
    HR_FOR (team, k, good->n) {
        int32_t t = good->tuple[k], n_cells = 0;
        HR_FOR_ENTRIES (good, t, i) {
            hit[i] = good->hits.values[i];
            tuple[i] = t;
            place[i] = hr_shared_add(team, &first[hit[i]], 1);
            n_cells += good->cells[i] >= 0;
        }
        n_layers[t] = n_cells + 1;
    }
    hr_barrier(team);
    int64_t work = 0;
    HR_FOR (team, h, good->n_hits) {
        work += (int64_t)first[h] * first[h];
        first[h] = first[h] > 1 ? first[h] : 0;
    }
    hr_count_work(team, args, hr_team_sum(team, work));

    hr_shared_hits on = {.n = hr_team_offsets(team, first, good->n_hits)};
    int32_t *source = HR_SCRATCH(team, int32_t, on.n);
    HR_FOR (team, i, n)
        if (hit[i] >= 0 && first[hit[i] + 1] > first[hit[i]])
            source[first[hit[i]] + place[i]] = i;
    hr_barrier(team);
#define HR_FILL(member, type, value)                                                                                   \
    on.member = HR_SCRATCH(team, type, on.n + HR_LANES) + HR_LANES;                                                    \
    HR_FOR (team, i, on.n)                                                                                             \
        on.member[i] = value;
    HR_FILL(hit, int32_t, hit[source[i]])
    HR_FILL(cell, int32_t, good->cells[source[i]])
    HR_FILL(tuple, int32_t, tuple[source[i]])
    HR_FILL(n_layers, int32_t, n_layers[on.tuple[i]])
    HR_FILL(tip, float, hr_abs(good->fits->tip[on.tuple[i]]))
    HR_FILL(q, float, good->fits->q_over_pt[on.tuple[i]])
    HR_FILL(var_q, float, good->fits->var_q_over_pt[on.tuple[i]])
    HR_FILL(cot, float, good->fits->cot_theta[on.tuple[i]])
    HR_FILL(var_cot, float, good->fits->var_cot_theta[on.tuple[i]])
    on.quality = hr_scratch_with_margin(team, on.n);
    hr_close_lists(team, on.hit, on.n);
    return on;
}

HR_INLINE void hr_lower_qualities(const hr_team *team, const hr_pixel_settings *settings, const hr_shared_hits *on,
                                  hr_likeness_step step, const int32_t *layer, int32_t *quality)
{
    HR_FOR (team, i, on->n)
        on->quality[i] = quality[on->tuple[i]];
    hr_barrier(team);
    HR_FOR_LANES (team, own, on->n, HR_LANES) {
        hr_ints before = hr_load(on->quality + own), after = before;
        hr_mask is_on_layer0 = {0};
        if (step == HR_SHORTER_ON_HIT)
            is_on_layer0 = hr_gather(layer, hr_max(hr_load(on->hit + own), hr_ints_of(0))) == 0;
        HR_FOR_LIST (other, same, on->hit, own, INT32_MAX)
            after = hr_select(same & (hr_load(on->quality + other) >= HR_LOOSE),
                              hr_min(after, hr_quality_beside(settings, on, step, own, other, is_on_layer0)), after);
        HR_FOR_CHOSEN (lane, 0, after < before)
            hr_shared_min(team, &quality[on->tuple[own + lane]], after[lane]);
    }
    hr_barrier(team);
}

HR_INLINE void hr_clean_by_likeness(hr_team *team, const hr_pixel_args *args, int32_t e, const hr_good_tuples *good)
{
    const hr_pixel_settings *settings = &args->config.settings;
    const int32_t *layer = hr_event(args, e)->hits.layer;
    if (!settings->doublet_cleaner && !settings->hit_cleaner)
        return;
    hr_shared_hits on = hr_list_shared_hits(team, args, hr_event(args, e)->tuples.n, good);
    HR_UNROLL
    for (hr_likeness_step step = HR_ON_CELL; step < HR_N_LIKENESS_STEPS; step++)
        if (step == HR_ON_CELL ? settings->doublet_cleaner : settings->hit_cleaner)
            hr_lower_qualities(team, settings, &on, step, layer, good->quality);
}

#endif

/* The ratio method's loops over pairs of samples. A digi has from none to 45 pairs above the noise, so a block lists
 * those of all its digis, and the lanes take pairs. */
#ifndef HR_ECAL_KERNELS_RATIO_PAIRS_H
#define HR_ECAL_KERNELS_RATIO_PAIRS_H

#include "ecal/pulse_shape.h"

enum {
    HR_ECAL_MOST_PAIRS = HR_ECAL_SAMPLES * (HR_ECAL_SAMPLES - 1) / 2,
    HR_ECAL_PAIR_ROOM = HR_ECAL_MOST_PAIRS * HR_LANES + 2 * (HR_LANES - 1)
};

/* The pairs of a block, each digi's in a fixed order. */
typedef struct {
    int32_t source[HR_ECAL_PAIR_ROOM]; /* the lane, then the first sample << 8, then the distance to the second << 16 */
    union {
        struct {
            float ratio[HR_ECAL_PAIR_ROOM], variance[HR_ECAL_PAIR_ROOM];
        };
        struct {
            float time[HR_ECAL_PAIR_ROOM], weight[HR_ECAL_PAIR_ROOM];
        };
    };
    float chi2[HR_ECAL_PAIR_ROOM];
    int32_t n;
} hr_ecal_pairs;

HR_INLINE void hr_ecal_list_pairs(const hr_ecal_constants *constants, hr_mask in_endcap, const hr_ecal_pulse *digi,
                                  hr_ecal_pairs *list)
{
    float *ratio = list->ratio, *variance = list->variance;
    int32_t *source = list->source;
    HR_EACH_RANGE (distance, 1, HR_ECAL_SAMPLES) {
        hr_floats greatest = HR_ECAL_OF_PART(constants, in_endcap, max_ratio[distance]);
        HR_EACH (i, HR_ECAL_SAMPLES - distance) {
            hr_ecal_ratio pair =
                hr_ecal_ratio_of(digi, i, i + distance, digi->value[i] * digi->reciprocal[i + distance], greatest);
            hr_floats room = greatest - pair.value; /* if its error reaches that far, it peaks long before sample 0 */
            pair.is_kept &= pair.variance < room * room;
            hr_compress_floats(ratio, pair.is_kept, pair.value);
            hr_compress_floats(variance, pair.is_kept, pair.variance);
            int32_t n = hr_compress(source, pair.is_kept, hr_count_from(i << 8 | distance << 16));
            ratio += n, variance += n, source += n;
        }
    }
    list->n = (int32_t)(source - list->source);
}

/* So that the last lanes do no arithmetic on stale values, which may be slow. */
HR_INLINE void hr_ecal_pad_pairs(hr_ecal_pairs *list)
{
    if (HR_LANES == 1)
        return;
    hr_store(&list->source[list->n], hr_ints_of(1 << 16));
    hr_store(&list->ratio[list->n], hr_floats_of(1));
    hr_store(&list->variance[list->n], hr_floats_of(1));
}

/* Replaces each ratio by the time at which the alpha-beta shape has it. Pairs that peak before sample 0 are dropped. */
HR_INLINE void hr_ecal_time_pairs(const hr_ecal_pulse *digi, hr_ecal_pairs *list)
{
    hr_floats per_alphas = 1 / digi->alpha, per_betas = 1 / digi->beta, rises = digi->alpha * digi->beta;
    int32_t n = 0;
    hr_ecal_pad_pairs(list);
    for (int32_t next = 0; next < list->n; next += HR_LANES) {
        hr_ints source = hr_load(&list->source[next]);
        hr_floats value = hr_load(&list->ratio[next]), error = hr_sqrt(hr_load(&list->variance[next]));
        hr_floats distance = hr_to_floats(source >> 16), decay = distance * hr_permute(per_betas, source);
        hr_floats limits[2] = {hr_max(value - error, hr_floats_of(HR_ECAL_LEAST_RATIO)), value + error}, delays[2];
        HR_EACH (side, 2) {
            hr_floats growth = hr_exp((decay - hr_log(limits[side])) * hr_permute(per_alphas, source)) - 1;
            delays[side] = distance / hr_max(growth, hr_floats_of(1e-7F));
        }
        hr_floats time = hr_to_floats(source >> 8 & 0xFF) + hr_permute(rises, source) - (delays[0] + delays[1]) / 2;
        hr_floats spread = delays[1] - delays[0];
        hr_mask counts = (time > 0) & (spread > 1e-12F) & (hr_count_from(next) < list->n);
        hr_compress_floats(&list->time[n], counts, time);
        hr_compress_floats(&list->weight[n], counts, 4 / (spread * spread));
        n += hr_compress(&list->source[n], counts, source);
    }
    list->n = n;
}

/* Of the pairs whose shape fits within 1 of the best. */
HR_INLINE hr_ecal_average hr_ecal_average_pairs(const hr_ecal_constants *constants, const hr_ecal_pulse *digi,
                                                hr_ecal_pairs *list)
{
    float least[HR_LANES], weights[HR_LANES] = {0}, weighted_times[HR_LANES] = {0};
    hr_ecal_pad_pairs(list);
    for (int32_t next = 0; next < list->n; next += HR_LANES)
        hr_store(&list->chi2[next],
                 hr_ecal_fit_shape(constants, digi, hr_load(&list->source[next]), hr_load(&list->time[next])).chi2);
    hr_store(least, hr_floats_of(FLT_MAX));
    for (int32_t i = 0; i < list->n; i++) {
        int lane = list->source[i] & (HR_LANES - 1);
        least[lane] = hr_min(list->chi2[i], least[lane]);
    }
    for (int32_t i = 0; i < list->n; i++) {
        int lane = list->source[i] & (HR_LANES - 1);
        float weight = list->weight[i] * (float)(list->chi2[i] - least[lane] < 1);
        weights[lane] += weight;
        weighted_times[lane] += weight * list->time[i];
    }
    return (hr_ecal_average){hr_load(weights), hr_load(weighted_times)};
}

/* The sums for each digi's mean time. */
HR_INLINE hr_ecal_average hr_ecal_time_by_pairs(const hr_ecal_constants *constants, hr_mask in_endcap,
                                                const hr_ecal_pulse *digi)
{
    hr_ecal_pairs list;
    hr_ecal_list_pairs(constants, in_endcap, digi, &list);
    hr_ecal_time_pairs(digi, &list);
    return hr_ecal_average_pairs(constants, digi, &list);
}

#endif

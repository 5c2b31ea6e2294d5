/* Sample preparation: from a block's words to counts of gain 12. */
#ifndef HR_ECAL_SAMPLES_H
#define HR_ECAL_SAMPLES_H

#include "ecal/stage.h"

typedef struct {
    hr_ints crystal, flags;
    hr_mask in_endcap, is_saturated, has_switch;
    struct {
        hr_floats mean12, rms12, time_shift, covariance;
    } own;
    hr_ints gain[HR_ECAL_SAMPLES];
    hr_floats count[HR_ECAL_SAMPLES]; /* as read */
    hr_floats value[HR_ECAL_SAMPLES]; /* less the pedestal, in counts of gain 12 */
    hr_floats mean[HR_ECAL_SAMPLES], noise[HR_ECAL_SAMPLES], scale[HR_ECAL_SAMPLES];
} hr_ecal_block;

HR_INLINE hr_floats hr_by_gain(hr_ints gain, hr_floats at_12, hr_floats at_6, hr_floats at_1)
{
    return hr_select(gain == HR_ECAL_GAIN_12, at_12, hr_select(gain == HR_ECAL_GAIN_6, at_6, at_1));
}

/* Lanes past the last row count as saturated, so that nothing is fitted there. */
HR_INLINE void hr_ecal_prepare_samples(const hr_ecal_batch *batch, int32_t first, hr_ecal_block *block)
{
    const hr_ecal_constants *constants = &batch->constants;
    block->crystal = hr_load_column(batch->crystal, first, batch->n_rows);
    block->in_endcap = block->crystal >= HEPRECO_ECAL_BARREL_CRYSTALS;
    HR_ECAL_FETCH(constants->crystals, mean12, block->crystal, block->own);
    hr_ints gains_seen = {0};
    HR_EACH (i, HR_ECAL_SAMPLES) {
        hr_ints word = hr_load_column(hr_ecal_samples(batch, i), first, batch->n_rows);
        block->gain[i] = word >> HR_ECAL_COUNT_BITS & 3;
        block->count[i] = hr_to_floats(word & HR_ECAL_MAX_COUNT);
        block->value[i] = block->count[i] - block->own.mean12;
        block->mean[i] = block->own.mean12;
        block->noise[i] = block->own.rms12;
        block->scale[i] = hr_floats_of(1);
        gains_seen |= hr_ints_of(1) << block->gain[i];
    }
    block->is_saturated = (gains_seen & 1 << HR_ECAL_OVERFLOW) != 0;
    block->has_switch = gains_seen >= 1 << HR_ECAL_GAIN_6;
    block->flags = (block->is_saturated & HR_ECAL_SATURATED) | (gains_seen >> HR_ECAL_GAIN_6) * HR_ECAL_HAS_GAIN_6;
    if (!hr_any(block->is_saturated | block->has_switch))
        return;

    struct {
        hr_floats mean6, mean1, rms6, rms1, scale6, scale1, unused[2];
    } low;
    HR_ECAL_FETCH(constants->gains, mean6, block->crystal, low);
    HR_EACH (i, HR_ECAL_SAMPLES) {
        block->mean[i] = hr_by_gain(block->gain[i], block->own.mean12, low.mean6, low.mean1);
        block->scale[i] = hr_by_gain(block->gain[i], hr_floats_of(1), low.scale6, low.scale1);
        block->value[i] = (block->count[i] - block->mean[i]) * block->scale[i];
        block->noise[i] = hr_by_gain(block->gain[i], block->own.rms12, low.rms6, low.rms1) * block->scale[i];
    }
}

/* The place among the correlations of a gain's noise. */
HR_INLINE hr_ints hr_ecal_correlation_of(hr_mask in_endcap, hr_ints gain)
{
    return (in_endcap & 3) + hr_min((gain + 3) & 3, hr_ints_of(2));
}

#endif

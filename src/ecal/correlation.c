/* The stage "times", by cross-correlation: the shift of the crystal's template that best matches the samples. */
#include "ecal/times.h"

enum { MOST_PROBES = 60, MARGIN = 4 }; /* MARGIN: zeros before the template, as far as a shift reaches */

typedef struct {
    hr_floats point[MARGIN + HR_ECAL_SHAPE];
    hr_mask is_slewed[HR_ECAL_SAMPLES]; /* such a sample reads too low, and is left out */
} padded_shape;

/* Over samples 1 to 8, less the samples' own norm, which no shift changes. `shift` is within a clock of 0. */
HR_INLINE hr_floats correlation(const padded_shape *shape, const hr_floats *samples, hr_floats shift)
{
    hr_mask is_negative = shift < 0;
    hr_floats zero = {0}, u = hr_select(is_negative, shift + 1, shift), overlap = zero, norm = zero;
    /* The mean of the parabolas through the points on each side. */
    hr_floats weights[4] = {u * (u - 1) / 4, (1 - u) * (u + 4) / 4, u * (5 - u) / 4, u * (u - 1) / 4};
    HR_EACH_RANGE (i, 1, HR_ECAL_SAMPLES - 1) {
        const hr_floats *points = &shape->point[MARGIN + i - HR_ECAL_IN_TIME + HR_ECAL_PEAK - 1];
        hr_floats height = zero;
        HR_EACH (k, 4)
            height = hr_fma(weights[k], hr_select(is_negative, points[k - 1], points[k]), height);
        height = hr_select(shape->is_slewed[i], zero, hr_max(height, zero));
        overlap = hr_fma(height, samples[i], overlap);
        norm = hr_fma(height, height, norm);
    }
    return overlap / hr_sqrt(norm);
}

/* A golden-section search. Returns the pulse's delay, in ns as `precision` is. */
HR_ROUTINE hr_floats find_time(const padded_shape *shape, const hr_floats *samples, float precision)
{
    const float golden = 0.618034F, clock = HR_ECAL_CLOCK_NS;
    hr_floats low = hr_floats_of(-1), high = hr_floats_of(1), left = hr_floats_of(2 * (golden - 1)), right = {0};
    hr_floats at_left = correlation(shape, samples, left), at_right = correlation(shape, samples, right);
    for (int probes = 2; probes < MOST_PROBES; probes++) {
        hr_mask is_open = (high - low) * clock > precision, rises = at_right > at_left;
        if (!hr_any(is_open))
            break;
        low = hr_select(is_open & rises, left, low);
        high = hr_select(is_open & ~rises, right, high);
        hr_floats kept = hr_select(rises, right, left), at_kept = hr_select(rises, at_right, at_left);
        hr_floats probe = golden * kept + (1 - golden) * hr_select(rises, high, low);
        hr_floats at_probe = correlation(shape, samples, probe);
        left = hr_select(rises, kept, probe);
        right = hr_select(rises, probe, kept);
        at_left = hr_select(rises, at_kept, at_probe);
        at_right = hr_select(rises, at_probe, at_kept);
    }
    return (low + high) * (-clock / 2);
}

/* CMSSW divides each pulse by the sum of the template's first three points, so a little over half is taken off. */
HR_INLINE void take_off_pileup(const hr_ecal_batch *batch, int32_t first, const hr_floats *shape, hr_floats *samples)
{
    hr_floats share = 1 / hr_max(shape[0] + shape[1] + shape[2], hr_floats_of(0.1F));
    HR_EACH (b, HR_ECAL_PULSES) {
        hr_floats amplitude =
            b == HR_ECAL_IN_TIME ? hr_floats_of(0) : hr_ecal_floats(batch, hr_ecal_oot(batch, b), first) * share;
        HR_EACH_RANGE (i, hr_max(b - HR_ECAL_PEAK, 0), HR_ECAL_SAMPLES)
            samples[i] = hr_max(hr_fma(-amplitude, shape[i - b + HR_ECAL_PEAK], samples[i]), hr_floats_of(0));
    }
}

HR_INLINE void time_block(const hr_ecal_batch *batch, int32_t number)
{
    int32_t first = number * HR_LANES;
    hr_ecal_block block;
    hr_ecal_prepare_samples(batch, first, &block);
    hr_ecal_time found = {.error = hr_floats_of(HR_ECAL_NO_TIME_NS)};
    if (batch->constants.settings.timing == HR_ECAL_NO_TIMING) {
        block.own.time_shift = found.time; /* nothing is out of time */
        hr_ecal_store_times(batch, first, &block, ~block.is_saturated, &found);
        return;
    }
    hr_floats points[HR_ECAL_SHAPE], samples[HR_ECAL_SAMPLES];
    padded_shape shape = {0};
    HR_ECAL_FETCH(batch->constants.crystals, shape, block.crystal, points);
    HR_EACH (k, HR_ECAL_SHAPE)
        shape.point[MARGIN + k] = points[k];
    HR_EACH (i, HR_ECAL_SAMPLES)
        samples[i] = block.value[i];
    HR_EACH (i, HR_ECAL_SAMPLES - 1)
        shape.is_slewed[i] = ~block.in_endcap & (block.gain[i + 1] > block.gain[i]) &
                             -(int32_t)batch->constants.settings.slew_correction;
    found.flagged_time = find_time(&shape, samples, 0.05F);
    take_off_pileup(batch, first, points, samples);
    hr_mask has_time = {0};
    HR_EACH_RANGE (i, 1, HR_ECAL_SAMPLES - 1)
        has_time |= samples[i] > 0;
    found.time = hr_select(has_time, find_time(&shape, samples, 0.01F), hr_floats_of(0));
    found.error = hr_select(has_time, hr_floats_of(0), found.error);
    hr_ecal_store_times(batch, first, &block, ~block.is_saturated, &found);
}

void HR_NAME(hr_ecal_time_by_correlation)(hr_stream *stream, const hr_ecal_batch *batch)
{
    HR_RUN_FLAT(stream, time_block, batch, hr_lane_blocks(batch->n_rows));
}

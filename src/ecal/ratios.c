/* The stage "times", by the ratio method (CMS Collaboration, JINST 5 (2010) T03011). The ratio of two samples above
 * the noise tells where they lie on the pulse, so each such pair gives a time, and the time is their weighted mean.
 * It reads the samples and the amplitude, and writes the time, its error and the flag for being out of time.
 * Times are in clocks from sample 0. */
#include "ecal/kernels/ratio_pairs.h"
#include "ecal/times.h"

#define OF_PART(member) HR_ECAL_OF_PART(constants, in_endcap, member)

HR_INLINE void read_pulse(const hr_ecal_constants *constants, const hr_ecal_block *block, hr_ecal_pulse *made)
{
    hr_mask in_endcap = block->in_endcap, is_usable[HR_ECAL_SAMPLES];
    hr_ints mask = hr_to_ints(OF_PART(sample_mask)) & ~block->is_saturated;
    HR_EACH (i, HR_ECAL_SAMPLES)
        is_usable[i] = (mask & 1 << (HR_ECAL_SAMPLES - 1 - i)) != 0;
    hr_floats zero = {0}, one = hr_floats_of(1);
    hr_mask has_first = is_usable[0] & (block->gain[0] == HR_ECAL_GAIN_12);
    hr_mask has_second = has_first & is_usable[1] & (block->gain[1] == HR_ECAL_GAIN_12) &
                         (hr_abs(block->count[1] - block->count[0]) < 3 * block->own.rms12);
    hr_floats pedestal = hr_select(has_first, block->count[0], block->own.mean12);
    pedestal = hr_select(has_second, (block->count[0] + block->count[1]) / 2, pedestal);
    made->pedestal_share = hr_select(has_second, one / 2, one);
    made->alpha = OF_PART(alpha);
    made->beta = OF_PART(beta);
    HR_EACH (k, HR_ECAL_POWER_TERMS)
        made->power[k] = OF_PART(power[k]);
    made->octaves = (in_endcap & HR_ECAL_OCTAVES) - (FLT_MAX_EXP - 1);
    made->count = made->peak_noise = zero;
    made->n_above = hr_ints_of(0);

    hr_floats peak = hr_floats_of(-FLT_MAX), usual_weight = 1 / block->own.rms12;
    bool has_switch = hr_any(block->has_switch);
    HR_EACH (i, HR_ECAL_SAMPLES) {
        hr_floats value = hr_select(block->gain[i] == HR_ECAL_GAIN_12, block->count[i] - pedestal, block->value[i]);
        hr_mask is_kept = is_usable[i] & (block->noise[i] > 1e-6F), is_peak = is_kept & (value > peak);
        peak = hr_select(is_peak, value, peak);
        made->peak_noise = hr_select(is_peak, block->noise[i], made->peak_noise);
        if (i + 1 < HR_ECAL_SAMPLES) /* the barrel's amplifier is limited by its slew rate before a switch */
            is_kept &= in_endcap | ~is_usable[i + 1] | (block->gain[i + 1] <= block->gain[i]);
        made->value[i] = hr_select(is_kept, value, zero);
        made->noise[i] = block->noise[i];
        made->weight[i] = hr_select(is_kept, has_switch ? 1 / block->noise[i] : usual_weight, zero);
        made->decayed_weight[i] = made->weight[i] * OF_PART(decay[i]);
        made->pull[i] = made->value[i] * made->weight[i];
        made->reciprocal[i] = hr_select(made->value[i] > 1, 1 / hr_max(made->value[i], one), zero);
        made->n_above -= made->value[i] > 1;
        made->count += hr_select(is_kept, one, zero);
    }
}

/* Of a constant in place of a pulse. */
HR_INLINE hr_floats null_chi2(const hr_ecal_pulse *digi)
{
    hr_floats overlap = {0}, norm = {0}, sum = {0};
    HR_EACH (i, HR_ECAL_SAMPLES) {
        overlap = hr_fma(digi->weight[i], digi->pull[i], overlap);
        norm = hr_fma(digi->weight[i], digi->weight[i], norm);
    }
    hr_floats level = overlap / norm;
    HR_EACH (i, HR_ECAL_SAMPLES) {
        hr_floats residual = hr_fma(-level, digi->weight[i], digi->pull[i]);
        sum = hr_fma(residual, residual, sum);
    }
    return sum / digi->count;
}

/* Neighbouring samples, through the polynomial that was fitted to the real shape. */
HR_INLINE hr_ecal_average average_neighbours(const hr_ecal_constants *constants, hr_mask in_endcap,
                                             const hr_ecal_pulse *digi)
{
    hr_ecal_average sums = {0};
    hr_floats zero = {0}, terms[HR_ECAL_POLYNOMIAL];
    HR_EACH (k, HR_ECAL_POLYNOMIAL)
        terms[k] = OF_PART(polynomial[k]);
    HR_EACH (i, HR_ECAL_SAMPLES - 1) {
        /* A true division, since ratios of whole counts land on the limits. */
        hr_floats quotient = hr_select(digi->value[i + 1] > 1, digi->value[i] / digi->value[i + 1], zero);
        hr_ecal_ratio pair = hr_ecal_ratio_of(digi, i, i + 1, quotient, OF_PART(max_ratio[1]));
        hr_floats x = pair.value - OF_PART(centre), delay = terms[HR_ECAL_POLYNOMIAL - 1], slope = zero;
        HR_EACH_RANGE (k, 2, HR_ECAL_POLYNOMIAL + 1) {
            slope = hr_fma(slope, x, delay);
            delay = hr_fma(delay, x, terms[HR_ECAL_POLYNOMIAL - k]);
        }
        hr_floats variance = slope * slope * pair.variance;
        hr_mask counts = pair.is_kept & (pair.value >= OF_PART(ratio_limits[0])) &
                         (pair.value <= OF_PART(ratio_limits[1])) & (variance > 1e-24F);
        hr_floats weight = hr_select(counts, 1 / variance, zero);
        sums.weights += weight;
        sums.weighted_times = hr_fma(weight, hr_select(counts, (float)i - delay, zero), sums.weighted_times);
    }
    return sums;
}

/* In ns. */
HR_INLINE hr_floats time_bias(const hr_ecal_constants *constants, hr_mask in_endcap, hr_floats amplitude)
{
    hr_ints place = in_endcap & constants->n_bias;
    for (int32_t step = constants->n_bias / 2; step; step /= 2)
        place += (hr_gather(&constants->bias->amplitude, 4 * (place + step)) <= amplitude) & step;
    struct {
        hr_floats amplitude, shift, slope, unused;
    } point;
    HR_ECAL_FETCH(constants->bias, amplitude, place, point);
    return hr_fma(hr_max(amplitude - point.amplitude, hr_floats_of(0)), point.slope, point.shift);
}

/* In ns from the in-time peak. A digi has no time unless a pulse fits it better than a constant. */
HR_INLINE hr_ecal_time measure_time(const hr_ecal_constants *constants, hr_mask in_endcap, const hr_ecal_pulse *digi)
{
    hr_ecal_time found = {.error = hr_floats_of(HR_ECAL_NO_TIME_NS)};
    if (!hr_any(digi->n_above >= 2))
        return found;
    hr_ecal_average shapes = hr_ecal_time_by_pairs(constants, in_endcap, digi);
    hr_floats in_time = hr_floats_of(HR_ECAL_IN_TIME), error = hr_sqrt(1 / shapes.weights);
    hr_floats time = hr_select(shapes.weights > 0, shapes.weighted_times / shapes.weights, in_time);
    hr_ecal_shape_fit fit = hr_ecal_fit_shape(constants, digi, hr_count_from(0), time);
    hr_mask has_time = (shapes.weights > 0) & fit.overlaps & (fit.chi2 <= null_chi2(digi));
    hr_floats peak = fit.amplitude * hr_exp(digi->alpha * hr_log(digi->alpha * digi->beta) - time / digi->beta);
    /* The polynomial takes over from 5 to 10 times the noise. */
    hr_floats share = hr_min(hr_fma(peak / digi->peak_noise, hr_floats_of(0.2F), hr_floats_of(-1)), hr_floats_of(1));
    if (hr_any(has_time & (share > 0))) {
        hr_ecal_average neighbours = average_neighbours(constants, in_endcap, digi);
        hr_mask mixes = (share > 0) & (neighbours.weights > 0);
        time =
            hr_select(mixes, hr_fma(share, neighbours.weighted_times / neighbours.weights, (1 - share) * time), time);
        error = hr_select(mixes, hr_fma(share, hr_sqrt(1 / neighbours.weights), (1 - share) * error), error);
    }
    hr_floats floor = OF_PART(constant_term_ns);
    error *= HR_ECAL_CLOCK_NS;
    found.time = found.flagged_time = hr_select(has_time, (time - in_time) * HR_ECAL_CLOCK_NS, found.time);
    found.error = hr_select(has_time, hr_sqrt(hr_fma(error, error, floor * floor)), found.error);
    return found;
}

HR_INLINE void time_block(const hr_ecal_batch *batch, int32_t number)
{
    const hr_ecal_constants *constants = &batch->constants;
    int32_t first = hr_ecal_first_row(batch, number);
    hr_ecal_block block;
    hr_ecal_pulse digi;
    hr_ecal_prepare_samples(batch, first, &block);
    read_pulse(constants, &block, &digi);
    hr_ecal_time found = measure_time(constants, block.in_endcap, &digi);
    found.time += time_bias(constants, block.in_endcap, hr_ecal_floats(batch, batch->amplitudes.amplitude, first));
    hr_ecal_store_times(batch, first, &block, ~block.is_saturated, &found);
}

void HR_NAME(hr_ecal_find_times)(hr_stream *stream, const hr_ecal_batch *batch)
{
    if (batch->constants.settings.timing == HR_ECAL_RATIO)
        HR_RUN_FLAT(stream, time_block, batch, hr_lane_blocks(batch->n_rows));
    else
        HR_NAME(hr_ecal_time_by_correlation)(stream, batch);
}

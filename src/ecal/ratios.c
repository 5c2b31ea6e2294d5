/* Timing by the ratio method (CMS Collaboration, JINST 5 (2010) T03011). Each pair of samples above the noise gives a
 * time. A digi has from none to 45 such pairs, so a block lists those of all its digis, and the lanes take pairs.
 * Times are in clocks from sample 0. */
#include "ecal/times.h"
#include "math/elementary.h"

enum { MOST_PAIRS = HR_ECAL_SAMPLES * (HR_ECAL_SAMPLES - 1) / 2, ROOM = MOST_PAIRS * HR_LANES + 2 * (HR_LANES - 1) };

#define PICK(member) HR_ECAL_PICK(constants, in_endcap, member)

static const float least_ratio = 0.001F;

/* A sample that is left out has zeros. */
typedef struct {
    hr_floats value[HR_ECAL_SAMPLES], noise[HR_ECAL_SAMPLES];
    hr_floats weight[HR_ECAL_SAMPLES], pull[HR_ECAL_SAMPLES]; /* 1 / noise, and value / noise */
    hr_floats reciprocal[HR_ECAL_SAMPLES];                    /* 1 / value if that is above 1, else 0 */
    hr_floats decayed_weight[HR_ECAL_SAMPLES];                /* times exp(-sample / beta) */
    hr_floats count, peak_noise, pedestal_share;
    hr_floats alpha, beta, power[HR_ECAL_POWER_TERMS];
    hr_ints octaves; /* what to add to a float's biased exponent for its place among them */
} pulse;

typedef struct {
    hr_floats value, variance;
    hr_mask is_kept;
} ratio;

/* The pairs of a block, each digi's in a fixed order. */
typedef struct {
    int32_t n, source[ROOM]; /* the lane, then the first sample << 8, then the distance to the second << 16 */
    union {
        struct {
            float ratio[ROOM], variance[ROOM];
        };
        struct {
            float time[ROOM], weight[ROOM];
        };
    };
    float chi2[ROOM];
} pairs;

typedef struct {
    hr_floats weights, weighted_times;
} average;

HR_INLINE void read_pulse(const hr_ecal_constants *constants, const hr_ecal_block *block, pulse *made)
{
    hr_mask in_endcap = block->in_endcap, is_usable[HR_ECAL_SAMPLES];
    hr_ints mask = hr_to_ints(PICK(sample_mask)) & ~block->is_saturated;
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    is_usable[i] = (mask & 1 << (HR_ECAL_SAMPLES - 1 - i)) != 0;
    hr_floats zero = {0}, one = hr_floats_of(1);
    hr_mask has_first = is_usable[0] & (block->gain[0] == HR_ECAL_GAIN_12);
    hr_mask has_second = has_first & is_usable[1] & (block->gain[1] == HR_ECAL_GAIN_12) &
                         (hr_abs(block->count[1] - block->count[0]) < 3 * block->own.rms12);
    hr_floats pedestal = hr_select(has_first, block->count[0], block->own.mean12);
    pedestal = hr_select(has_second, (block->count[0] + block->count[1]) / 2, pedestal);
    made->pedestal_share = hr_select(has_second, one / 2, one);
    made->alpha = PICK(alpha);
    made->beta = PICK(beta);
    HR_ECAL_EACH(k, 0, HR_ECAL_POWER_TERMS)
    made->power[k] = PICK(power[k]);
    made->octaves = (in_endcap & HR_ECAL_OCTAVES) - (FLT_MAX_EXP - 1);
    made->count = made->peak_noise = zero;

    hr_floats peak = hr_floats_of(-FLT_MAX), usual_weight = 1 / block->own.rms12;
    bool has_switch = hr_any(block->has_switch);
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    {
        hr_floats value = hr_select(block->gain[i] == HR_ECAL_GAIN_12, block->count[i] - pedestal, block->value[i]);
        hr_mask is_kept = is_usable[i] & (block->noise[i] > 1e-6F), is_peak = is_kept & (value > peak);
        peak = hr_select(is_peak, value, peak);
        made->peak_noise = hr_select(is_peak, block->noise[i], made->peak_noise);
        if (i + 1 < HR_ECAL_SAMPLES) /* the barrel's amplifier is limited by its slew rate before a switch */
            is_kept &= in_endcap | ~is_usable[i + 1] | (block->gain[i + 1] <= block->gain[i]);
        made->value[i] = hr_select(is_kept, value, zero);
        made->noise[i] = block->noise[i];
        made->weight[i] = hr_select(is_kept, has_switch ? 1 / block->noise[i] : usual_weight, zero);
        made->decayed_weight[i] = made->weight[i] * PICK(decay[i]);
        made->pull[i] = made->value[i] * made->weight[i];
        made->reciprocal[i] = hr_select(made->value[i] > 1, 1 / hr_max(made->value[i], one), zero);
        made->count += hr_select(is_kept, one, zero);
    }
}

/* The variance has three parts: the samples' noise, the pedestal's, and the rounding to whole counts. */
HR_INLINE ratio ratio_of(const pulse *digi, int i, int j, hr_floats value, hr_floats greatest)
{
    hr_floats rounding = 0.289F * digi->reciprocal[j];
    hr_floats first = digi->noise[i] * digi->reciprocal[j], second = digi->noise[j] * digi->reciprocal[j];
    hr_floats excess = value - 1, factor = hr_fma(excess * digi->pedestal_share, excess, value * value);
    hr_floats variance = hr_fma(second * second, factor, hr_fma(first, first, rounding * rounding));
    return (ratio){value, variance, (digi->value[i] > 1) & (value > least_ratio) & (value < greatest) & (variance < 1)};
}

HR_INLINE void list_pairs(const hr_ecal_constants *constants, hr_mask in_endcap, const pulse *digi, pairs *list)
{
    int32_t n = 0;
    HR_ECAL_EACH(distance, 1, HR_ECAL_SAMPLES)
    {
        hr_floats greatest = PICK(max_ratio[distance]);
        HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES - distance)
        {
            ratio pair = ratio_of(digi, i, i + distance, digi->value[i] * digi->reciprocal[i + distance], greatest);
            hr_floats room = greatest - pair.value; /* if its error reaches that far, it peaks long before sample 0 */
            pair.is_kept &= pair.variance < room * room;
            hr_compress_floats(&list->ratio[n], pair.is_kept, pair.value);
            hr_compress_floats(&list->variance[n], pair.is_kept, pair.variance);
            n += hr_compress(&list->source[n], pair.is_kept, hr_count_from(i << 8 | distance << 16));
        }
    }
    list->n = n;
}

/* So that the last lanes do no arithmetic on stale values, which may be slow. */
HR_INLINE void pad(pairs *list)
{
    if (HR_LANES == 1)
        return;
    hr_store(&list->source[list->n], hr_ints_of(1 << 16));
    hr_store(&list->ratio[list->n], hr_floats_of(1));
    hr_store(&list->variance[list->n], hr_floats_of(1));
}

/* Replaces each ratio by the time at which the alpha-beta shape has it. Pairs that peak before sample 0 are dropped. */
HR_INLINE void time_pairs(const pulse *digi, pairs *list)
{
    hr_floats per_alphas = 1 / digi->alpha, per_betas = 1 / digi->beta, rises = digi->alpha * digi->beta;
    int32_t n = 0;
    pad(list);
    for (int32_t next = 0; next < list->n; next += HR_LANES) {
        hr_ints source = hr_load(&list->source[next]);
        hr_floats value = hr_load(&list->ratio[next]), error = hr_sqrt(hr_load(&list->variance[next]));
        hr_floats distance = hr_to_floats(source >> 16), decay = distance * hr_permute(per_betas, source);
        hr_floats limits[2] = {hr_max(value - error, hr_floats_of(least_ratio)), value + error}, delays[2];
        HR_ECAL_EACH(side, 0, 2)
        {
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

typedef struct {
    hr_floats amplitude; /* of the shape as fit_shape scales it */
    hr_floats chi2;      /* for each sample that is kept */
    hr_mask overlaps;    /* the shape reaches such a sample */
} shape_fit;

/* x^alpha for x from 1 to 16: a polynomial in the mantissa, times the exponent's factor. */
HR_INLINE hr_floats to_the_alpha(const hr_ecal_constants *constants, const hr_floats *terms, hr_ints octaves,
                                 hr_floats x)
{
    enum { MANTISSA_BITS = FLT_MANT_DIG - 1 };
    hr_ints mantissa = ((hr_ints)x & ((1 << MANTISSA_BITS) - 1)) | (hr_ints)hr_floats_of(1);
    hr_floats offset = (hr_floats)mantissa - 1.5F, sum = terms[HR_ECAL_POWER_TERMS - 1];
    HR_ECAL_EACH(k, 2, HR_ECAL_POWER_TERMS + 1)
    sum = hr_fma(sum, offset, terms[HR_ECAL_POWER_TERMS - k]);
    return sum * hr_look_up_8(constants->octaves, ((hr_ints)x >> MANTISSA_BITS) + octaves);
}

/* Fits the height of the alpha-beta shape that peaks at `time`, to the digis in the lanes `source`. Up to a factor the
 * shape is age^alpha exp(-sample / beta), where the age counts from its onset. One sample at most is younger than 1. */
HR_ROUTINE shape_fit fit_shape(const hr_ecal_constants *constants, const pulse *digi, hr_ints source, hr_floats time)
{
    hr_floats zero = {0}, alpha = hr_permute(digi->alpha, source), rise = alpha * hr_permute(digi->beta, source);
    hr_floats onset = time - rise, whole = hr_to_floats(hr_to_ints(onset));
    hr_floats youngest = hr_select(whole > onset, whole, whole + 1) - onset;
    hr_floats foot = hr_select(youngest > 1e-6F * rise, hr_exp(alpha * hr_log(youngest)), zero);
    hr_floats terms[HR_ECAL_POWER_TERMS];
    HR_ECAL_EACH(k, 0, HR_ECAL_POWER_TERMS)
    terms[k] = hr_permute(digi->power[k], source);
    hr_ints octaves = (hr_ints)hr_permute((hr_floats)digi->octaves, source);

    hr_floats shape[HR_ECAL_SAMPLES], pull[HR_ECAL_SAMPLES], overlap = zero, norm = zero, sum = zero;
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    {
        hr_floats age = (float)i - onset;
        hr_floats height =
            hr_select(age < 1, hr_select(age > 0, foot, zero), to_the_alpha(constants, terms, octaves, age));
        shape[i] = height * hr_permute(digi->decayed_weight[i], source);
        pull[i] = hr_permute(digi->pull[i], source);
        overlap = hr_fma(shape[i], pull[i], overlap);
        norm = hr_fma(shape[i], shape[i], norm);
    }
    hr_floats amplitude = hr_select(norm > 0, overlap / norm, zero);
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    {
        hr_floats residual = hr_fma(-amplitude, shape[i], pull[i]);
        sum = hr_fma(residual, residual, sum);
    }
    return (shape_fit){amplitude, sum / hr_permute(digi->count, source), norm > 0};
}

/* Of the pairs whose shape fits within 1 of the best. */
HR_INLINE average average_pairs(const hr_ecal_constants *constants, const pulse *digi, pairs *list)
{
    float least[HR_LANES], weights[HR_LANES] = {0}, weighted_times[HR_LANES] = {0};
    pad(list);
    for (int32_t next = 0; next < list->n; next += HR_LANES)
        hr_store(&list->chi2[next],
                 fit_shape(constants, digi, hr_load(&list->source[next]), hr_load(&list->time[next])).chi2);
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
    return (average){hr_load(weights), hr_load(weighted_times)};
}

/* Of a constant in place of a pulse. */
HR_INLINE hr_floats null_chi2(const pulse *digi)
{
    hr_floats overlap = {0}, norm = {0}, sum = {0};
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    {
        overlap = hr_fma(digi->weight[i], digi->pull[i], overlap);
        norm = hr_fma(digi->weight[i], digi->weight[i], norm);
    }
    hr_floats level = overlap / norm;
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES)
    {
        hr_floats residual = hr_fma(-level, digi->weight[i], digi->pull[i]);
        sum = hr_fma(residual, residual, sum);
    }
    return sum / digi->count;
}

/* Neighbouring samples, through the polynomial that was fitted to the real shape. */
HR_INLINE average average_neighbours(const hr_ecal_constants *constants, hr_mask in_endcap, const pulse *digi)
{
    average sums = {0};
    hr_floats zero = {0}, terms[HR_ECAL_POLYNOMIAL];
    HR_ECAL_EACH(k, 0, HR_ECAL_POLYNOMIAL)
    terms[k] = PICK(polynomial[k]);
    HR_ECAL_EACH(i, 0, HR_ECAL_SAMPLES - 1)
    {
        /* A true division, since ratios of whole counts land on the limits. */
        hr_floats quotient = hr_select(digi->value[i + 1] > 1, digi->value[i] / digi->value[i + 1], zero);
        ratio pair = ratio_of(digi, i, i + 1, quotient, PICK(max_ratio[1]));
        hr_floats x = pair.value - PICK(centre), delay = terms[HR_ECAL_POLYNOMIAL - 1], slope = zero;
        HR_ECAL_EACH(k, 2, HR_ECAL_POLYNOMIAL + 1)
        {
            slope = hr_fma(slope, x, delay);
            delay = hr_fma(delay, x, terms[HR_ECAL_POLYNOMIAL - k]);
        }
        hr_floats variance = slope * slope * pair.variance;
        hr_mask counts = pair.is_kept & (pair.value >= PICK(ratio_limits[0])) & (pair.value <= PICK(ratio_limits[1])) &
                         (variance > 1e-24F);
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

HR_INLINE void time_block(const hr_ecal_batch *batch, int32_t number)
{
    const hr_ecal_constants *constants = &batch->constants;
    int32_t first = number * HR_LANES;
    hr_ecal_block block;
    pulse digi;
    pairs list;
    hr_ecal_prepare_samples(batch, first, &block);
    hr_mask in_endcap = block.in_endcap;
    read_pulse(constants, &block, &digi);
    list_pairs(constants, in_endcap, &digi, &list);
    time_pairs(&digi, &list);
    average shapes = average_pairs(constants, &digi, &list);

    hr_floats zero = {0}, in_time = hr_floats_of(HR_ECAL_IN_TIME), error = hr_sqrt(1 / shapes.weights);
    hr_floats time = hr_select(shapes.weights > 0, shapes.weighted_times / shapes.weights, in_time);
    shape_fit fit = fit_shape(constants, &digi, hr_count_from(0), time);
    hr_mask has_time = (shapes.weights > 0) & fit.overlaps & (fit.chi2 <= null_chi2(&digi));
    hr_floats peak = fit.amplitude * hr_exp(digi.alpha * hr_log(digi.alpha * digi.beta) - time / digi.beta);
    /* The polynomial takes over from 5 to 10 times the noise. */
    hr_floats share = hr_min(hr_fma(peak / digi.peak_noise, hr_floats_of(0.2F), hr_floats_of(-1)), hr_floats_of(1));
    if (hr_any(has_time & (share > 0))) {
        average neighbours = average_neighbours(constants, in_endcap, &digi);
        hr_mask mixes = (share > 0) & (neighbours.weights > 0);
        time =
            hr_select(mixes, hr_fma(share, neighbours.weighted_times / neighbours.weights, (1 - share) * time), time);
        error = hr_select(mixes, hr_fma(share, hr_sqrt(1 / neighbours.weights), (1 - share) * error), error);
    }

    hr_floats ns = hr_select(has_time, (time - in_time) * HR_ECAL_CLOCK_NS, zero), floor = PICK(constant_term_ns);
    error *= HR_ECAL_CLOCK_NS;
    hr_ecal_time found = {
        .time = ns + time_bias(constants, in_endcap, hr_ecal_floats(batch, batch->amplitudes.amplitude, first)),
        .error = hr_select(has_time, hr_sqrt(hr_fma(error, error, floor * floor)), hr_floats_of(HR_ECAL_NO_TIME_NS)),
        .flagged_time = ns};
    hr_ecal_store_times(batch, first, &block, ~block.is_saturated, &found);
}

void HR_NAME(hr_ecal_time_by_ratios)(hr_stream *stream, const hr_ecal_batch *batch)
{
    HR_RUN_FLAT(stream, time_block, batch, hr_lane_blocks(batch->n_rows));
}

/* The stage "hits": it reads the times' table and the crystal's calibration, status and laser values. It writes
 * energies in GeV, times with their constants, and the flags and the packed word of CMSSW's EcalRecHit. */
#include "ecal/stage.h"
#include "math/elementary.h"

/* Where an event lies among three measurements: 0 at the second, and 1 at the first (if early) or the third. */
typedef struct {
    hr_floats fraction;
    hr_mask is_early, is_defined;
    hr_mask is_remote; /* over a day beyond where they hold */
} moment;

/* The values stop changing `before` the first stamp and `after` the last. */
HR_INLINE void locate(const uint64_t stamps[3], uint64_t time, uint64_t before, uint64_t after, int lane, moment *found)
{
    const uint64_t day = UINT64_C(86400) << 32;
    uint64_t held = time;
    if (time < stamps[0] && stamps[0] - time > before)
        held = stamps[0] - before;
    if (time > stamps[2] && time - stamps[2] > after)
        held = stamps[2] + after;
    bool is_early = time < stamps[1];
    uint64_t length = is_early ? stamps[1] - stamps[0] : stamps[2] - stamps[1];
    uint64_t distance = is_early ? stamps[1] - held : held - stamps[1];
    found->fraction[lane] = length ? (float)distance / (float)length : 0;
    found->is_early[lane] = -(int32_t)is_early;
    found->is_defined[lane] = -(int32_t)(length != 0);
    found->is_remote[lane] = -(int32_t)((held > time ? held - time : time - held) > day);
}

HR_INLINE hr_floats interpolate(const hr_floats values[3], const moment *when)
{
    return hr_fma(hr_select(when->is_early, values[0], values[2]) - values[1], when->fraction, values[1]);
}

/* An event with no time takes the second measurement. */
HR_INLINE hr_floats laser_factor(const hr_ecal_batch *batch, int32_t first, hr_ints crystal, hr_ints region,
                                 hr_mask *is_doubtful)
{
    const hr_ecal_constants *constants = &batch->constants;
    struct {
        hr_floats p[3], l[3], ref, alpha;
    } own;
    HR_ECAL_FETCH(constants->lasers, p, crystal, own);
    bool is_limited = constants->settings.laser_extrapolation == HR_ECAL_LASER_LIMITED;
    uint64_t overrun = (uint64_t)constants->settings.max_extrapolation << 32,
             other_overruns = is_limited ? overrun : UINT64_MAX;
    moment laser = {.is_defined = hr_ints_of(-1)}, linear = laser;
    if (batch->times.event_time && constants->stamps)
        for (int lane = 0; lane < hr_min(batch->n_rows - first, HR_LANES); lane++) {
            const hr_ecal_stamps *stamps = &constants->stamps[region[lane]];
            uint64_t time = batch->times.event_time[first + lane];
            time = is_limited ? hr_ecal_packed_time(time) : time;
            locate(stamps->laser, time, other_overruns, overrun, lane, &laser);
            locate(stamps->linear, time, other_overruns, other_overruns, lane, &linear);
        }
    hr_floats one = hr_floats_of(1), response = interpolate(own.p, &laser) / own.ref;
    hr_floats drift = interpolate(own.l, &linear) / own.ref;
    drift = hr_select((drift >= 0.1F) & (drift <= 2), drift, one);
    hr_floats exponent = hr_min(-own.alpha * hr_log(response / drift), hr_floats_of(20)); /* keeps energies finite */
    hr_mask has_response = (own.ref != 0) & (response > 0);
    *is_doubtful = is_limited ? laser.is_remote | ~has_response : hr_ints_of(0);
    return hr_select(is_limited ? has_response : has_response & laser.is_defined & linear.is_defined,
                     hr_exp(exponent) / drift, one);
}

HR_INLINE hr_ints copy_flag(hr_ints flags, int32_t from, int32_t to) { return ((flags & from) != 0) & to; }

HR_INLINE hr_ints hit_flags(hr_ints initial, hr_ints flags)
{
    hr_mask is_good =
        (flags & (HR_ECAL_POOR_FIT | HR_ECAL_SATURATED | HR_ECAL_OUT_OF_TIME | HR_ECAL_LEADING_EDGE)) == 0;
    return initial | (is_good & HR_ECAL_HIT_GOOD) | copy_flag(flags, HR_ECAL_POOR_FIT, HR_ECAL_HIT_POOR_FIT) |
           copy_flag(flags, HR_ECAL_SATURATED, HR_ECAL_HIT_SATURATED) |
           copy_flag(flags, HR_ECAL_OUT_OF_TIME, HR_ECAL_HIT_OUT_OF_TIME) |
           copy_flag(flags, HR_ECAL_LEADING_EDGE, HR_ECAL_HIT_LEADING_EDGE) |
           copy_flag(flags, HR_ECAL_HAS_GAIN_6, HR_ECAL_HIT_GAIN_6) |
           copy_flag(flags, HR_ECAL_HAS_GAIN_1, HR_ECAL_HIT_GAIN_1);
}

/* Halves go up. For values from 0 to `greatest`, to which others are limited. */
HR_INLINE hr_ints rounded(hr_floats value, float greatest)
{
    return hr_to_ints(hr_min(hr_max(value, hr_floats_of(0)), hr_floats_of(greatest)) + 0.5F);
}

/* A decimal exponent above three digits, in the 13 bits of CMSSW's EcalRecHit. */
HR_INLINE hr_ints pack_error(hr_floats error)
{
    const float limits[] = {1e-2F, 1e-1F, 1, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F};
    const float scales[] = {1e4F, 1e3F, 1e2F, 1e1F, 1, 1e-1F, 1e-2F, 1e-3F, 1e-4F};
    hr_ints exponent = {0};
    hr_floats scale = hr_floats_of(1e5F);
    HR_EACH (k, HR_COUNT(limits)) {
        exponent -= error >= limits[k];
        scale = hr_select(error >= limits[k], hr_floats_of(scales[k]), scale);
    }
    return ((exponent << 10) + rounded(error * scale, 1e9F)) & 0x1FFF & (error > 0.001F);
}

/* In CMSSW's 8 bits: a binary exponent above 5 bits of 1.26008 ps. 0 is no error, and 255 one of 5 ns or more. */
HR_INLINE hr_ints pack_time_error(hr_floats ns)
{
    enum { BIAS = FLT_MAX_EXP - 1 };
    hr_floats steps = 1000 * hr_min(hr_max(ns, hr_floats_of(0)), hr_floats_of(5)) / 1.26008F;
    hr_ints exponent = hr_max(((hr_ints)steps >> HR_ECAL_MANTISSA_BITS & 255) - BIAS - 4, hr_ints_of(0));
    hr_ints bits = exponent << 5 | rounded(steps * (hr_floats)((BIAS - exponent) << HR_ECAL_MANTISSA_BITS), 32);
    return (ns > 0) & hr_select(ns < 5, hr_min(hr_max(bits, hr_ints_of(1)), hr_ints_of(254)), hr_ints_of(255));
}

/* What CMSSW keeps in those bits after cross-correlation, for EcalRecHit::nonCorrectedTime. */
HR_INLINE hr_ints pack_uncorrected_time(hr_floats ns, hr_floats uncorrected_ns)
{
    const float slope = 1.2F, offset_ns = 8, steps_per_ns = 15.9375F;
    return hr_max(rounded((slope * ns - uncorrected_ns + offset_ns) * steps_per_ns, 254), hr_ints_of(1));
}

HR_INLINE void calibrate_block(const hr_ecal_batch *batch, int32_t number)
{
    const hr_ecal_constants *constants = &batch->constants;
    const hr_ecal_times *from = &batch->times;
    const hr_ecal_hits *to = &batch->hits;
    int32_t first = number * HR_LANES;
    hr_ints crystal = hr_load_column(batch->crystal, first, batch->n_rows);
    struct {
        hr_floats gev_per_count, time_shift, flags, region;
    } own;
    HR_ECAL_FETCH(constants->calibrations, gev_per_count, crystal, own);
    hr_mask in_endcap = crystal >= HEPRECO_ECAL_BARREL_CRYSTALS, is_kept = own.flags >= 0;
    hr_mask is_poor = {0};
    hr_floats laser =
        constants->lasers ? laser_factor(batch, first, crystal, hr_to_ints(own.region), &is_poor) : hr_floats_of(1);
    is_poor |= (laser < HR_ECAL_OF_PART(constants, in_endcap, laser_limits[0])) |
               (laser > HR_ECAL_OF_PART(constants, in_endcap, laser_limits[1]));

    hr_floats zero = {0}, scale = hr_min(own.gev_per_count * laser, hr_floats_of(1e15F));
    hr_floats amplitude = hr_ecal_floats(batch, from->amplitude, first),
              chi2 = hr_ecal_floats(batch, from->chi2, first);
    hr_floats time = hr_ecal_floats(batch, from->time, first);
    hr_ints flags = from->flags ? hr_load_column(from->flags, first, batch->n_rows) : hr_ints_of(0);
    hr_ints extra = rounded(chi2 * (127.0F / 64), 127);
    if (to->amplitude_error) {
        hr_floats error = hr_ecal_floats(batch, from->amplitude_error, first);
        hr_store(to->amplitude_error + first, error);
        hr_store(to->energy_error + first, hr_select(is_kept, error * scale, zero));
        extra |= pack_error(error * scale) << 8;
    }
    if (constants->settings.packed_time && constants->settings.timing != HR_ECAL_NO_TIMING) {
        hr_ints bits = from->uncorrected_time
                           ? pack_uncorrected_time(time, hr_ecal_floats(batch, from->uncorrected_time, first)) &
                                 ((flags & HR_ECAL_SATURATED) == 0)
                           : pack_time_error(hr_ecal_floats(batch, from->time_error, first));
        extra |= (hr_ints)((hr_uints)bits << 24);
    }
    hr_store(to->amplitude + first, amplitude);
    hr_store(to->chi2 + first, chi2);
    hr_store(to->pedestal + first, hr_ecal_floats(batch, from->pedestal, first));
    hr_store(to->time + first, time);
    hr_store(to->time_error + first, hr_ecal_floats(batch, from->time_error, first));
    hr_store_bytes(to->flags + first, flags);
    hr_store(to->energy + first, hr_select(is_kept, amplitude * scale, zero));
    hr_store(to->hit_time + first, hr_select(is_kept, time + own.time_shift, zero));
    hr_store(to->hit_flags + first,
             is_kept & (hit_flags(hr_to_ints(own.flags), flags) | (is_poor & HR_ECAL_HIT_POOR_CALIBRATION)));
    hr_store(to->laser + first, laser);
    hr_store((int32_t *)to->extra + first, is_kept & extra);
    hr_store_bytes(to->kept + first, is_kept & 1);
}

void HR_NAME(hr_ecal_calibrate)(hr_stream *stream, const hr_ecal_batch *batch)
{
    HR_RUN_FLAT(stream, calibrate_block, batch, hr_lane_blocks(batch->n_rows));
}

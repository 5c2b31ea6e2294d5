/* What both methods of timing do with their result. */
#ifndef HR_ECAL_TIMES_H
#define HR_ECAL_TIMES_H

#include "ecal/samples.h"

/* In ns from the in-time peak. */
typedef struct {
    hr_floats time, error;
    hr_floats flagged_time; /* decides whether the hit is out of time */
} hr_ecal_time;

HR_INLINE hr_mask hr_ecal_is_out_of_time(const hr_ecal_constants *constants, const hr_ecal_block *block,
                                         hr_floats amplitude, hr_floats time)
{
    hr_mask in_endcap = block->in_endcap;
    hr_floats noise = HR_ECAL_OF_PART(constants, in_endcap, noise_term_ns) * block->own.rms12 / amplitude,
              floor = HR_ECAL_OF_PART(constants, in_endcap, constant_term_ns);
    hr_floats sigma = hr_sqrt(hr_fma(noise, noise, floor * floor)), shifted = time + block->own.time_shift;
    hr_mask is_large = block->has_switch & (amplitude > 3000);
    hr_floats late = hr_select(is_large, HR_ECAL_OF_PART(constants, in_endcap, sigmas[2]),
                               HR_ECAL_OF_PART(constants, in_endcap, sigmas[0]));
    hr_floats early = hr_select(is_large, HR_ECAL_OF_PART(constants, in_endcap, sigmas[3]),
                                HR_ECAL_OF_PART(constants, in_endcap, sigmas[1]));
    return (amplitude > HR_ECAL_OF_PART(constants, in_endcap, least_amplitude_in_rms) * block->own.rms12) &
           ((shifted > late * sigma) | (shifted < -early * sigma));
}

/* Writes a block of uncalibrated hits. Only the lanes of `is_timed` get a time, an error and perhaps the flag. */
HR_INLINE void hr_ecal_store_times(const hr_ecal_batch *batch, int32_t first, const hr_ecal_block *block,
                                   hr_mask is_timed, const hr_ecal_time *found)
{
    const hr_ecal_amplitudes *from = &batch->amplitudes;
    const hr_ecal_times *to = &batch->times;
    hr_floats zero = {0}, amplitude = hr_ecal_floats(batch, from->amplitude, first);
    hr_ints flags = from->flags ? hr_load_column(from->flags, first, batch->n_rows) : block->flags;
    hr_mask is_out = is_timed & hr_ecal_is_out_of_time(&batch->constants, block, amplitude, found->flagged_time);
    hr_store(to->amplitude + first, amplitude);
    hr_store(to->chi2 + first, hr_ecal_floats(batch, from->chi2, first));
    hr_store(to->pedestal + first,
             from->pedestal ? hr_ecal_floats(batch, from->pedestal, first) : block->mean[HR_ECAL_IN_TIME]);
    hr_store(to->time + first, hr_select(is_timed, found->time, zero));
    hr_store(to->time_error + first, hr_select(is_timed, found->error, zero));
    hr_store_bytes(to->flags + first, (flags & ~HR_ECAL_OUT_OF_TIME) | (is_out & HR_ECAL_OUT_OF_TIME));
    if (to->uncorrected_time)
        hr_store(to->uncorrected_time + first, hr_select(is_timed, found->flagged_time, zero));
    if (to->amplitude_error)
        hr_store(to->amplitude_error + first, hr_ecal_floats(batch, from->amplitude_error, first));
}

#endif

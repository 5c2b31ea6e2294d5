/* What the multifit knows of a digi: its pulses' shapes, their covariance and the noise. */
#ifndef HR_ECAL_PULSE_MODEL_H
#define HR_ECAL_PULSE_MODEL_H

#include "ecal/stage.h"
#include "math/algebra.h"

/* The ten pulses, and one column for an option. */
enum { HR_ECAL_EXTRA_COLUMN = HR_ECAL_PULSES, HR_ECAL_MOST_COLUMNS = HR_ECAL_PULSES + 1 };

HR_INLINE hr_reals hr_choose(hr_mask mask, hr_reals yes, hr_reals no)
{
    return hr_select(hr_widen_mask(mask), yes, no);
}

/* How far a fit has come. It holds only lanes, and lanes do not affect each other, so it can be regrouped. */
typedef struct {
    hr_reals samples[HR_ECAL_SAMPLES], amplitudes[HR_ECAL_MOST_COLUMNS], chi2;
    hr_ints free; /* a bit for each column */
    hr_ints passes, exchanges, flags;
    hr_mask is_running;
} hr_ecal_fit;

typedef struct {
    hr_floats shape[HR_ECAL_SHAPE];
    /* With ten columns, by the distance between the samples; with the extra one, the whole triangle. */
    hr_reals noise[HR_TRIANGLE(HR_ECAL_SAMPLES)];
    hr_reals extra[HR_ECAL_SAMPLES];
    hr_ints fitted;    /* the other columns keep their amplitudes, which count only in the covariance */
    hr_ints unbounded; /* these may be negative */
    hr_ints covariance, fetched_covariance;
    hr_floats pulse_covariance[sizeof(hr_ecal_covariance) / sizeof(float)];
} hr_ecal_model;

/* The first sample that a column reaches. */
HR_INLINE int hr_ecal_onset(int column)
{
    return column == HR_ECAL_EXTRA_COLUMN || column < HR_ECAL_PEAK ? 0 : column - HR_ECAL_PEAK;
}

HR_INLINE hr_reals hr_ecal_design(const hr_ecal_model *model, int sample, int column)
{
    if (column == HR_ECAL_EXTRA_COLUMN)
        return model->extra[sample];
    return sample < hr_ecal_onset(column) ? (hr_reals){0} : hr_widen(model->shape[sample - column + HR_ECAL_PEAK]);
}

/* `which` is a place among the correlations. */
HR_INLINE void hr_ecal_fetch_correlation(const hr_ecal_constants *constants, hr_ints which, hr_reals *by_distance)
{
#if HR_LAPACK
    HR_EACH (distance, HR_ECAL_SAMPLES)
        by_distance[distance] = hr_doubles_of(constants->correlations[which[0]].exact[distance]);
#else
    hr_floats rho[HR_COUNT(constants->correlations->rho)];
    HR_ECAL_FETCH(constants->correlations, rho, which, rho);
    HR_EACH (distance, HR_ECAL_SAMPLES)
        by_distance[distance] = rho[distance];
#endif
}

#endif

/* Keeps the lanes of the multifit busy. Most digis take two passes and a few take dozens, so a block keeps its lanes
 * only while most of them run. The others wait in a queue until they fill a block again. One lane needs no queue. */
#ifndef HR_ECAL_KERNELS_FIT_QUEUE_H
#define HR_ECAL_KERNELS_FIT_QUEUE_H

#include "ecal/pulse_model.h"

#include <string.h>

enum {
    HR_ECAL_HAS_QUEUE = HR_LANES > 1,
    HR_ECAL_TILE = HR_ECAL_HAS_QUEUE ? 2048 : 1, /* rows that share one */
    HR_ECAL_ENOUGH_LANES = HR_LANES - HR_LANES / 4
};

/* A fit, and what it takes to go on with it in another lane. */
typedef struct {
    hr_ecal_fit fit;
    hr_ints row, crystal, correlation, covariance;
    hr_floats rms;
} hr_ecal_digi_fit;

enum { HR_ECAL_FIT_FIELDS = sizeof(hr_ecal_digi_fit) / sizeof(hr_ints) };

typedef struct {
    int32_t field[HR_ECAL_FIT_FIELDS][3 * HR_LANES], n;
} hr_ecal_queue;

/* Whether those that wait go next. */
HR_INLINE bool hr_ecal_is_due(const hr_ecal_queue *waiting, bool has_fresh_digis)
{
    return HR_ECAL_HAS_QUEUE && (!has_fresh_digis || waiting->n >= HR_LANES);
}

HR_INLINE void hr_ecal_push_running(hr_ecal_queue *waiting, const hr_ecal_digi_fit *lanes)
{
    if (!HR_ECAL_HAS_QUEUE)
        return;
    HR_ECAL_EACH (k, 0, HR_ECAL_FIT_FIELDS) {
        hr_ints values;
        memcpy(&values, (const char *)lanes + sizeof values * (size_t)k, sizeof values);
        hr_compress(&waiting->field[k][waiting->n], lanes->fit.is_running, values);
    }
    waiting->n += hr_count_lanes(lanes->fit.is_running);
}

/* Lanes that it cannot fill hold old digis, which do not run. */
HR_INLINE void hr_ecal_pop(hr_ecal_queue *waiting, hr_ecal_digi_fit *lanes)
{
    int32_t start = hr_max(waiting->n - HR_LANES, 0);
    HR_ECAL_EACH (k, 0, HR_ECAL_FIT_FIELDS)
        memcpy((char *)lanes + sizeof(hr_ints) * (size_t)k, &waiting->field[k][start], sizeof(hr_ints));
    lanes->fit.is_running = hr_count_from(start) < waiting->n;
    waiting->n = start;
}

HR_INLINE void hr_ecal_store_lanes(const hr_ecal_batch *batch, const hr_ecal_digi_fit *lanes, hr_mask which)
{
    const hr_ecal_amplitudes *table = &batch->amplitudes;
    const hr_ecal_fit *fit = &lanes->fit;
    for (uint32_t bits = hr_bits(which); bits; bits &= bits - 1) {
        int lane = __builtin_ctz(bits);
        int32_t row = lanes->row[lane];
        table->amplitude[row] = (float)fit->amplitudes[HR_ECAL_IN_TIME][lane];
        table->chi2[row] = (float)fit->chi2[lane];
        table->flags[row] = (uint8_t)fit->flags[lane];
        if (!table->passes)
            continue;
        table->passes[row] = (uint8_t)fit->passes[lane];
        HR_ECAL_EACH (b, 0, HR_ECAL_PULSES)
            if (b != HR_ECAL_IN_TIME)
                hr_ecal_oot(batch, b)[row] = (float)fit->amplitudes[b][lane];
    }
}

#endif

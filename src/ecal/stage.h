/* What the ECAL's kernels share. A lane is one digi, and a block is as many rows as there are lanes. */
#ifndef HR_ECAL_STAGE_H
#define HR_ECAL_STAGE_H

#include "ecal/stages.h"
#include "offload/columns.h"
#include "offload/launch.h"
#include "offload/transpose.h"

enum { HR_ECAL_MANY_ROWS = 1 << 16 }; /* they fill a GPU, so that it pays to share them out evenly */

/* A batch. The tables that it lacks are all zeros. */
typedef struct {
    hr_ecal_constants constants;
    int32_t n_rows;
    int32_t *crystal; /* by row: its index */
    int32_t *order;   /* on a device, the row that each thread takes; may be NULL */
    hr_ecal_digis digis;
    hr_ecal_amplitudes amplitudes;
    hr_ecal_times times;
    hr_ecal_hits hits;
} hr_ecal_batch;

/* Checks the inputs, and fills `crystal` and what the other tables only pass on: offsets, ids and event times. */
void HR_NAME(hr_ecal_check)(hr_stream *stream, const hr_job *job, const hr_ecal_batch *batch);

/* Fills `order`, so that the threads of a warp get digis that need about the same work. */
void HR_NAME(hr_ecal_order_by_work)(hr_stream *stream, hr_ecal_batch *batch);

typedef void hr_ecal_stage(hr_stream *stream, const hr_ecal_batch *batch);
hr_ecal_stage HR_NAME(hr_ecal_find_amplitudes), HR_NAME(hr_ecal_fit_with_options);
hr_ecal_stage HR_NAME(hr_ecal_find_times), HR_NAME(hr_ecal_time_by_correlation);
hr_ecal_stage HR_NAME(hr_ecal_calibrate);

/* Where a block starts, in a kernel whose work differs much between digis. */
HR_INLINE int32_t hr_ecal_first_row(const hr_ecal_batch *batch, int32_t block)
{
    return HR_DEVICE && batch->order ? batch->order[block] : block * HR_LANES;
}

enum { HR_ECAL_MANTISSA_BITS = 23 }; /* of a float */

/* A member of hr_ecal_part, for each lane. */
#define HR_ECAL_OF_PART(constants, in_endcap, member)                                                                  \
    hr_select(in_endcap, hr_floats_of((float)(constants)->parts[1].member),                                            \
              hr_floats_of((float)(constants)->parts[0].member))

/* Each lane's record, from `member` on, into a struct or array of hr_floats. */
#define HR_ECAL_FETCH(records, member, index, lanes)                                                                   \
    hr_load_records((const float *)&(records)->member, (int)(sizeof *(records) / sizeof(float)), index,                \
                    (int)(sizeof(lanes) / sizeof(hr_floats)), (hr_floats *)&(lanes))

/* Zeros for a column that an input lacks. */
HR_INLINE hr_floats hr_ecal_floats(const hr_ecal_batch *batch, const float *column, int32_t first)
{
    return column ? hr_load_column(column, first, batch->n_rows) : hr_floats_of(0);
}

HR_INLINE float *hr_ecal_oot(const hr_ecal_batch *batch, int pulse)
{
    return batch->amplitudes.rows.column[HR_COLUMN_INDEX(hr_ecal_amplitudes, oot0) + pulse];
}

HR_INLINE const uint16_t *hr_ecal_samples(const hr_ecal_batch *batch, int sample)
{
    return batch->digis.rows.column[HR_COLUMN_INDEX(hr_ecal_digis, s0) + sample];
}

#endif

/* Checks a batch's digis, or other inputs, and finds its crystals. A bad row gets crystal 0, and its event is then
 * dropped. */
#include "ecal/stage.h"

typedef struct {
    hr_ecal_batch batch;
    int32_t n_events;
    uint32_t given, computed;
    const int32_t *first_row;
    const uint32_t *id;
    int32_t id_fault;
    hr_fault_code *fault_codes;
} check_args;

HR_INLINE void report(const check_args *args, int32_t fault, int32_t first, hr_mask is_bad)
{
    if (!hr_any(is_bad))
        return;
    int32_t row = first + __builtin_ctz(hr_bits(is_bad)), event = hr_owner_of(args->first_row, args->n_events, row);
    hr_atomic_min64(&args->fault_codes[event], hr_fault_at(fault, row - args->first_row[event]));
}

/* In the columns `begin` to `end` - 1 that are there. */
HR_INLINE hr_mask has_wild_value(const hr_ecal_batch *batch, const hr_rows *rows, int begin, int end, int32_t first)
{
    hr_mask is_wild = {0};
    for (int c = begin; c < end; c++)
        is_wild |= ~(hr_abs(hr_ecal_floats(batch, rows->column[c], first)) <= 1e20F);
    return is_wild;
}

#define WILD(table, type, from, to)                                                                                    \
    has_wild_value(batch, &batch->table.rows, HR_COLUMN_INDEX(type, from), HR_COLUMN_INDEX(type, to) + 1, first)

HR_INLINE void check_values(const check_args *args, int32_t first, hr_ints id)
{
    const hr_ecal_batch *batch = &args->batch;
    if (args->given & HR_BIT(HR_ECAL_DIGIS)) {
        hr_ints bits = {0};
        HR_EACH (i, HR_ECAL_SAMPLES)
            bits |= hr_load_column(hr_ecal_samples(batch, i), first, batch->n_rows);
        report(args, HR_ECAL_WIDE_SAMPLE, first, bits > HR_ECAL_MAX_WORD);
        report(args, HR_ECAL_LONG_DIGI, first, hr_ints_of(batch->digis.s10 && first == 0 ? -1 : 0));
    }
    if (args->given & HR_BIT(HR_ECAL_AMPLITUDES)) {
        report(args, HR_ECAL_OTHER_ID, first,
               id != hr_load_column((const int32_t *)batch->amplitudes.id, first, batch->n_rows));
        report(args, HR_ECAL_AMPLITUDE_VALUE, first,
               WILD(amplitudes, hr_ecal_amplitudes, amplitude, pedestal) |
                   WILD(amplitudes, hr_ecal_amplitudes, oot0, oot9) |
                   WILD(amplitudes, hr_ecal_amplitudes, amplitude_error, amplitude_error));
    }
    if (args->given & HR_BIT(HR_ECAL_TIMES))
        report(args, HR_ECAL_TIME_VALUE, first,
               WILD(times, hr_ecal_times, amplitude, time) | WILD(times, hr_ecal_times, time_error, uncorrected_time));
}

/* Every table's first column is the id. */
HR_INLINE void pass_on(const check_args *args, int table, const hr_rows *to, int32_t first, hr_ints id)
{
    if (!(args->computed & HR_BIT(table)))
        return;
    if (first < args->batch.n_rows)
        hr_store((int32_t *)to->column[0] + first, id);
    for (int32_t event = first; event <= hr_min(first + HR_LANES - 1, args->n_events); event++)
        to->first_row[event] = args->first_row[event];
}

HR_INLINE void check_block(const check_args *args, int32_t number)
{
    const hr_ecal_batch *batch = &args->batch;
    int32_t first = number * HR_LANES, end = hr_min(first + HR_LANES, batch->n_rows);
    hr_ints id = {0};
    if (first < end) {
        id = hr_load_column((const int32_t *)args->id, first, batch->n_rows);
        check_values(args, first, id);
    }
    for (int32_t row = first; row < end; row++) {
        int32_t index = hepreco_ecal_index(args->id[row]);
        batch->crystal[row] = hr_max(index, 0);
        if (index < 0)
            report(args, args->id_fault, row, hr_ints_of(-1));
    }
    for (int32_t row = first; row < end && batch->digis.event_time && batch->times.event_time; row++)
        batch->times.event_time[row] = batch->digis.event_time[row];
    pass_on(args, HR_ECAL_AMPLITUDES, &batch->amplitudes.rows, first, id);
    pass_on(args, HR_ECAL_TIMES, &batch->times.rows, first, id);
    pass_on(args, HR_ECAL_HITS, &batch->hits.rows, first, id);
}

void HR_NAME(hr_ecal_check)(hr_stream *stream, const hr_job *job, const hr_ecal_batch *batch)
{
    bool has_digis = hr_is_given(job, HR_ECAL_DIGIS);
    check_args args = {.batch = *batch,
                       .n_events = job->n_events,
                       .given = job->given,
                       .computed = job->computed,
                       .first_row = has_digis ? batch->digis.first_row : batch->times.first_row,
                       .id = has_digis ? batch->digis.id : batch->times.id,
                       .id_fault = has_digis ? HR_ECAL_DIGI_ID : HR_ECAL_TIME_ID,
                       .fault_codes = job->fault_codes};
    HR_RUN_FLAT(stream, check_block, &args, hr_lane_blocks(hr_max(batch->n_rows, job->n_events + 1)));
}

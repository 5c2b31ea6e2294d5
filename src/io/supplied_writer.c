/* From a spool to a supplied format. */
#include "io/spool.h"

enum { BATCH_ROWS = 1 << 16 }; /* a batch ends with the event that brings it to this many */

typedef struct {
    hr_spool spool;
    hepreco_table batch;      /* the spool's frame, without event numbers if the file has none */
    int64_t n_events, n_rows; /* given so far */
    bool has_given;
    hr_error error;
} conversion;

static hepreco_status check(conversion *job, int failure)
{
    return failure ? hr_fail(&job->error, HEPRECO_ERR_SYSTEM, "%s", strerror(failure)) : HEPRECO_OK;
}

static hepreco_status read_array(conversion *job, int array, int64_t first, int64_t n, const void *to)
{
    return check(job, hr_read_spool(&job->spool, array, first, n, (void *)to));
}

/* A table without events is one batch. */
static hepreco_status add_events(conversion *job)
{
    const hepreco_table *table = &job->spool.frame.table;
    const hr_spool_array *arrays = job->spool.arrays, *first = &arrays[HR_SPOOL_COLUMNS];
    if (!job->spool.has_events && !job->has_given) {
        HR_TRY(hr_frame_begin_event(&job->spool.frame, 0, &job->error));
        return hr_frame_grow(&job->spool.frame, first->n_values - first->has_offsets, &job->error);
    }
    for (; job->n_events < arrays[HR_SPOOL_NUMBERS].n_values && table->n_rows + table->n_events < BATCH_ROWS;
         job->n_events++) {
        int64_t number = 0, end = 0;
        HR_TRY(read_array(job, HR_SPOOL_NUMBERS, job->n_events, 1, &number));
        HR_TRY(read_array(job, HR_SPOOL_OFFSETS, job->n_events + 1, 1, &end));
        HR_TRY(hr_frame_begin_event(&job->spool.frame, number, &job->error));
        HR_TRY(hr_frame_grow(&job->spool.frame, end - job->n_rows - table->n_rows, &job->error));
    }
    return HEPRECO_OK;
}

static hepreco_status read_rows(conversion *job)
{
    const hepreco_table *table = &job->spool.frame.table;
    for (int c = 0, a = HR_SPOOL_COLUMNS; table->n_rows && c < table->n_columns; c++) {
        int64_t first = job->n_rows, n = table->n_rows, *offsets = (int64_t *)table->columns[c].offsets;
        if (offsets) {
            HR_TRY(read_array(job, a++, first, n + 1, offsets));
            first = offsets[0];
            n = offsets[n] - first;
            for (int64_t row = 0; row <= table->n_rows; row++)
                offsets[row] = row < table->n_rows ? offsets[row] - first : 0;
            HR_TRY(hr_frame_extend_list(&job->spool.frame, c, NULL, n, &job->error));
        }
        HR_TRY(read_array(job, a++, first, n, table->columns[c].data));
    }
    job->n_rows += table->n_rows;
    return HEPRECO_OK;
}

static hepreco_status next_batch(void *batches, const hepreco_table **batch)
{
    conversion *job = batches;
    const hepreco_table *table = &job->spool.frame.table;
    hr_frame_clear(&job->spool.frame);
    HR_TRY(add_events(job));
    HR_TRY(read_rows(job));
    job->batch = *table;
    job->batch.numbers = job->spool.has_events ? table->numbers : NULL;
    *batch = table->n_events || !job->has_given ? &job->batch : NULL;
    job->has_given = true;
    return HEPRECO_OK;
}

hepreco_status hr_write_supplied(const hepreco_formats *formats, const char *format, const char *path,
                                 const hr_output_file *spool, const char *record, hr_error *error)
{
    conversion job = {0};
    const char *message = "";
    hepreco_status status = check(&job, hr_open_spool(&job.spool, spool));
    if (!status)
        status = formats->write(formats->context, path, format, spool->name, record, next_batch, &job, &message);
    if (status)
        hr_fail(error, status, "%s", job.error.status ? job.error.message : message);
    hr_close_spool(&job.spool);
    return status;
}

/* From a spool to a supplied format. */
#include "io/spool.h"

enum { BATCH_ROWS = 1 << 16 }; /* a batch ends with the event that brings it to this many */

typedef struct {
    hr_spool spool;
    hr_frame frame;
    hepreco_table batch;      /* the frame's, without event numbers if the file has none */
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

static hepreco_status add_columns(conversion *job)
{
    HR_TRY(hr_frame_add_columns(&job->frame, NULL, 0, &job->error));
    for (int a = HR_SPOOL_COLUMNS, c = 0; a < job->spool.n_arrays; a++, c++) {
        bool is_list = job->spool.arrays[a].has_offsets;
        const hr_spool_array *values = &job->spool.arrays[a += is_list];
        hr_column_spec spec = {values->name, values->type, is_list, HR_OPTIONAL};
        HR_TRY(hr_frame_add_columns(&job->frame, &spec, 1, &job->error));
        int64_t place;
        for (size_t i = 0; i < json_array_size(values->labels); i++)
            HR_TRY(hr_frame_label(&job->frame, c, json_string_value(json_array_get(values->labels, i)), &place,
                                  &job->error));
    }
    return HEPRECO_OK;
}

/* A table without events is one batch. */
static hepreco_status add_events(conversion *job)
{
    const hepreco_table *table = &job->frame.table;
    const hr_spool_array *arrays = job->spool.arrays, *first = &arrays[HR_SPOOL_COLUMNS];
    if (!job->spool.has_events && !job->has_given) {
        HR_TRY(hr_frame_begin_event(&job->frame, 0, &job->error));
        return hr_frame_grow(&job->frame, first->n_values - first->has_offsets, &job->error);
    }
    for (; job->n_events < arrays[HR_SPOOL_NUMBERS].n_values && table->n_rows + table->n_events < BATCH_ROWS;
         job->n_events++) {
        int64_t number = 0, end = 0;
        HR_TRY(read_array(job, HR_SPOOL_NUMBERS, job->n_events, 1, &number));
        HR_TRY(read_array(job, HR_SPOOL_OFFSETS, job->n_events + 1, 1, &end));
        HR_TRY(hr_frame_begin_event(&job->frame, number, &job->error));
        HR_TRY(hr_frame_grow(&job->frame, end - job->n_rows - table->n_rows, &job->error));
    }
    return HEPRECO_OK;
}

static hepreco_status read_rows(conversion *job)
{
    const hepreco_table *table = &job->frame.table;
    for (int c = 0, a = HR_SPOOL_COLUMNS; table->n_rows && c < table->n_columns; c++) {
        int64_t first = job->n_rows, n = table->n_rows, *offsets = (int64_t *)table->columns[c].offsets;
        if (offsets) {
            HR_TRY(read_array(job, a++, first, n + 1, offsets));
            first = offsets[0];
            n = offsets[n] - first;
            for (int64_t row = 0; row <= table->n_rows; row++)
                offsets[row] = row < table->n_rows ? offsets[row] - first : 0;
            HR_TRY(hr_frame_extend_list(&job->frame, c, NULL, n, &job->error));
        }
        HR_TRY(read_array(job, a++, first, n, table->columns[c].data));
    }
    job->n_rows += table->n_rows;
    return HEPRECO_OK;
}

static hepreco_status next_batch(void *batches, const hepreco_table **batch)
{
    conversion *job = batches;
    const hepreco_table *table = &job->frame.table;
    hr_frame_clear(&job->frame);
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
    status = status ? status : add_columns(&job);
    if (!status)
        status = formats->write(formats->context, path, format, spool->name, record, next_batch, &job, &message);
    if (status)
        hr_fail(error, status, "%s", job.error.status ? job.error.message : message);
    hr_close_spool(&job.spool);
    hr_frame_free(&job.frame);
    return status;
}

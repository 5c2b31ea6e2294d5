/* From a spool to a supplied format. */
#include "io/spool.h"
#include "io/supplied_files.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_ROWS = 1 << 16 }; /* a batch ends with the block that brings it to this many */

typedef struct {
    FILE *spool;
    hr_frame frame;
    hepreco_table batch; /* the frame's, without event numbers if the file has none */
    bool has_events, has_given;
    hr_error error;
} conversion;

static hepreco_status damaged(conversion *job)
{
    return hr_fail(&job->error, HEPRECO_ERR_SYSTEM, "%s", errno ? strerror(errno) : "its rows are damaged");
}

static hepreco_status add_columns(conversion *job, json_t *header)
{
    job->has_events = json_integer_value(json_array_get(header, 0)) >= 0;
    HR_TRY(hr_frame_add_columns(&job->frame, NULL, 0, &job->error));
    for (size_t c = 1; c < json_array_size(header); c++) {
        const char *name;
        int type, is_list;
        json_t *labels;
        if (json_unpack(json_array_get(header, c), "[sibo]", &name, &type, &is_list, &labels) ||
            (unsigned)type > HEPRECO_F64)
            return damaged(job);
        hr_column_spec spec = {name, (hepreco_type)type, is_list, HR_OPTIONAL};
        HR_TRY(hr_frame_add_columns(&job->frame, &spec, 1, &job->error));
        int64_t place;
        for (size_t i = 0; i < json_array_size(labels); i++)
            HR_TRY(hr_frame_label(&job->frame, (int)c - 1, json_string_value(json_array_get(labels, i)), &place,
                                  &job->error));
    }
    return HEPRECO_OK;
}

static hepreco_status read_array(conversion *job, const void *to, size_t bytes, int64_t n)
{
    int64_t stated;
    bool is_whole = fread(&stated, sizeof stated, 1, job->spool) == 1 && stated == n &&
                    (!n || fread((void *)to, bytes, (size_t)n, job->spool) == (size_t)n);
    return is_whole ? HEPRECO_OK : damaged(job);
}

/* Reads n ends, and makes them the offsets that follow `offsets[0]`. */
static hepreco_status read_ends(conversion *job, int64_t *offsets, int64_t n)
{
    HR_TRY(read_array(job, offsets + 1, sizeof *offsets, n));
    for (int64_t i = 1; i <= n; i++)
        if ((offsets[i] += offsets[0]) < offsets[i - 1])
            return damaged(job);
    return HEPRECO_OK;
}

static hepreco_status read_column(conversion *job, int c, int64_t first, int64_t n)
{
    const hepreco_column *column = &job->frame.table.columns[c];
    if (column->offsets) {
        int64_t *offsets = (int64_t *)column->offsets + first, *end = offsets + n;
        HR_TRY(read_ends(job, offsets, n));
        first = offsets[0];
        n = *end - first;
        *end = first;
        HR_TRY(hr_frame_extend_list(&job->frame, c, NULL, n, &job->error));
    }
    return read_array(job, (const char *)column->data + column->stride * (size_t)first, column->stride, n);
}

static hepreco_status read_block(conversion *job, hr_spool_block block)
{
    hepreco_table *table = &job->frame.table;
    int64_t event = table->n_events, row = table->n_rows, n = block.n_events;
    for (int64_t i = 0; i < n; i++)
        HR_TRY(hr_frame_begin_event(&job->frame, 0, &job->error));
    HR_TRY(hr_frame_grow(&job->frame, block.n_rows, &job->error));
    int64_t *offsets = (int64_t *)table->offsets + event;
    HR_TRY(read_array(job, table->numbers + event, sizeof(int64_t), n));
    HR_TRY(read_array(job, offsets + 1, sizeof(int64_t), n)); /* the statuses, which the list of events has too */
    HR_TRY(read_ends(job, offsets, n));
    for (int c = 0; block.n_rows && c < table->n_columns; c++)
        HR_TRY(read_column(job, c, row, block.n_rows));
    return HEPRECO_OK;
}

static hepreco_status next_batch(void *batches, const hepreco_table **batch)
{
    conversion *job = batches;
    const hepreco_table *table = &job->frame.table;
    hr_frame_clear(&job->frame);
    errno = 0;
    for (hr_spool_block block;
         table->n_rows + table->n_events < BATCH_ROWS && fread(&block, sizeof block, 1, job->spool);)
        HR_TRY(read_block(job, block));
    if (ferror(job->spool))
        return damaged(job);
    job->batch = *table;
    job->batch.numbers = job->has_events ? table->numbers : NULL;
    *batch = table->n_events || !job->has_given ? &job->batch : NULL;
    job->has_given = true;
    return HEPRECO_OK;
}

hepreco_status hr_write_supplied(const hepreco_formats *formats, const char *format, const char *path, const char *name,
                                 const char *spool, const char *header, const char *record, hr_error *error)
{
    conversion job = {.spool = fopen(spool, "rbe")};
    json_t *columns = json_loads(header, 0, NULL);
    const char *message = "";
    hepreco_status status = job.spool && columns ? add_columns(&job, columns) : damaged(&job);
    status = status ? status : formats->write(formats->context, path, format, name, record, next_batch, &job, &message);
    if (status)
        hr_fail(error, status, "cannot write the %s as %s: %s", name, format,
                job.error.status ? job.error.message : message);
    if (job.spool)
        fclose(job.spool);
    json_decref(columns);
    hr_frame_free(&job.frame);
    return status;
}

#include "offload/job.h"
#include "core/table.h"

static hr_rows open_rows(hr_stream *stream, hr_job *job, int table, int64_t n_rows, int64_t n_values, bool extras)
{
    const hr_schema *schema = &job->schemas[table];
    if ((n_rows >= INT32_MAX || n_values >= INT32_MAX) && !hr_stream_status(stream))
        hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "its %s are more than 2^31", schema->name);

    size_t start[HR_MAX_COLUMNS] = {0}, bytes = hr_padded(sizeof(int32_t) * ((size_t)job->n_events + 1));
    size_t first_value = 0;
    for (int c = 0; c < schema->n_columns; c++) {
        const hr_column_spec *column = &schema->columns[c];
        if (column->role == HR_EXTRA && !extras)
            continue;
        if (column->is_list) {
            first_value = bytes;
            bytes += hr_padded(sizeof(int32_t) * ((size_t)n_rows + 1));
        }
        start[c] = bytes;
        bytes += hr_padded(hr_type_bytes(column->type) * (size_t)(column->is_list ? n_values : n_rows));
    }

    bool stays = hr_is_wanted(job, table) && stream->kept.allocator.device == stream->device;
    char *block = hr_take_from(stream, stays ? &stream->kept : &stream->work, bytes);
    hr_rows rows = {0};
    if (block) {
        rows = (hr_rows){(int32_t)n_rows, (int32_t)n_values, (int32_t *)block, NULL, {NULL}};
        rows.first_value = first_value ? (int32_t *)(block + first_value) : NULL;
        for (int c = 0; c < schema->n_columns; c++)
            rows.column[c] = start[c] ? block + start[c] : NULL;
    }
    job->block_bytes[table] = bytes;
    return job->tables[table] = rows;
}

hr_rows hr_open_rows(hr_stream *stream, hr_job *job, int table, int64_t n_rows, int64_t n_values)
{
    return open_rows(stream, job, table, n_rows, n_values, false);
}

hr_rows hr_open_rows_with_extras(hr_stream *stream, hr_job *job, int table, int64_t n_rows, int64_t n_values)
{
    return open_rows(stream, job, table, n_rows, n_values, true);
}

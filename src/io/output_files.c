#include "io/output_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { WRITE_BACK_BYTES = 8 << 20 }; /* the disk is set to work after so many, so that few are left for the end */

void hr_open_output_files(hr_output_files *files)
{
    files->copiers = hr_workers_create(files->threads);
    files->formatters = hr_workers_create(files->threads);
    files->writers = hr_workers_create(files->threads);
    for (int i = 0; i < HR_COUNT(files->batches); i++)
        files->batches[i].files = files;
    files->held = files->batches;
}

static void free_block(hr_row_block *block)
{
    free(block->header);
    hr_frame_free(&block->rows);
    free(block->extents.at);
    for (int64_t i = 0; i < block->texts.n; i++)
        free(block->texts.at[i].at);
    free(block->texts.at);
    *block = (hr_row_block){0};
}

void hr_close_output_files(hr_output_files *files)
{
    hr_wait_for_tables(files, &(hr_error){0});
    for (hr_row_batch *batch = files->batches; batch < files->batches + HR_COUNT(files->batches); batch++) {
        for (int64_t i = 0; i < batch->blocks.n; i++)
            free_block(&batch->blocks.at[i]);
        free(batch->blocks.at);
        json_decref(batch->checkpoint);
    }
    for (hr_output_file *file = files->at; file < files->at + files->n; file++) {
        if (file->data >= 0)
            close(file->data);
        if (file->index >= 0)
            close(file->index);
        free(file->header);
    }
    hr_workers_destroy(files->copiers);
    hr_workers_destroy(files->formatters);
    hr_workers_destroy(files->writers);
    json_decref(files->next_checkpoint);
}

hepreco_status hr_check_written(const hr_output_files *files, const hr_output_file *file, int failure, hr_error *error)
{
    if (failure == ENODATA)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s/%s.part is damaged: start again, without --resume", files->work,
                       file->name);
    if (failure == E2BIG)
        return hr_fail(error, HEPRECO_ERR_USAGE, "the %s have more than %d columns, which only CSV can hold",
                       file->name, HR_MAX_COLUMNS);
    if (failure == ENOMEM)
        return hr_out_of_memory(error);
    return failure ? hr_fail(error, HEPRECO_ERR_SYSTEM, "cannot write %s/%s%s: %s", files->folder, file->name,
                             files->ending, strerror(failure))
                   : HEPRECO_OK;
}

static int find_file(const hr_output_files *files, const char *name)
{
    int i = 0;
    while (i < files->n && strcmp(files->at[i].name, name) != 0)
        i++;
    return i;
}

bool hr_has_output_file(const hr_output_files *files, const char *name) { return find_file(files, name) < files->n; }

/* A client of NFS may write a whole page for a part of it, and so undo another node's write, unless it must sync. */
static int open_part(const hr_output_files *files, const char *name, const char *ending)
{
    struct statfs about;
    bool syncs = files->is_shared && statfs(files->work, &about) == 0 && about.f_type == NFS_SUPER_MAGIC;
    char path[PATH_MAX + 100];
    snprintf(path, sizeof path, "%s/%s%s", files->work, name, ending);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC | (syncs ? O_DSYNC : 0), 0666);
}

/* NULL after a failure. */
static hr_output_file *file_of(hr_output_files *files, const char *name, hr_error *error)
{
    hr_output_file *file = &files->at[find_file(files, name)];
    if (file < files->at + files->n)
        return file;
    if (files->n == HR_MAX_OUTPUTS || strchr(name, '/') || strlen(name) >= sizeof file->name) {
        hr_fail(error, HEPRECO_ERR_USAGE, "there cannot be a table '%s': there are too many, or it is no name", name);
        return NULL;
    }
    *file = (hr_output_file){.data = open_part(files, name, ".part"), .index = -1};
    if (file->data >= 0 && files->layout->has_index)
        file->index = open_part(files, name, ".index");
    int failure = file->data < 0 || (files->layout->has_index && file->index < 0) ? errno : 0;
    memcpy(file->name, name, strlen(name) + 1);
    files->n++;
    if (failure == ENOENT && files->is_shared)
        hr_fail(error, HEPRECO_ERR_USAGE, "a rank cannot see %s: all must share its file system", files->folder);
    else
        hr_check_written(files, file, failure, error);
    return failure ? NULL : file;
}

/* ---- Holding ---- */

static int64_t bytes_of_event(const hepreco_table *table, int64_t event)
{
    int64_t first = table->offsets[event], end = table->offsets[event + 1], bytes = sizeof(int64_t);
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++)
        bytes += (int64_t)hr_type_bytes(column->type) *
                 (column->offsets && end > first ? column->offsets[end] - column->offsets[first] : end - first);
    return bytes;
}

static bool have_same_types(const hepreco_table *a, const hepreco_table *b)
{
    bool same = a->n_columns == b->n_columns;
    for (int c = 0; same && c < a->n_columns; c++)
        same = a->columns[c].type == b->columns[c].type && !a->columns[c].offsets == !b->columns[c].offsets;
    return same;
}

/* A batch mostly has the tables of the one before it, so its blocks keep their memory. */
static hepreco_status hold_events(hr_output_files *files, hr_output_file *file, const hepreco_table *table,
                                  int event_position, int64_t first, int64_t n, hr_error *error)
{
    hr_row_batch *batch = files->held;
    if (batch->n_blocks == batch->blocks.n && !hr_append(&batch->blocks, (hr_row_block){0}))
        return hr_out_of_memory(error);
    hr_row_block *block = &batch->blocks.at[batch->n_blocks];
    char *header = files->layout->header(table, event_position);
    if (!header)
        return hr_out_of_memory(error);
    if (block->file != file || strcmp(block->header, header) != 0 || !have_same_types(&block->rows.table, table))
        free_block(block);
    free(block->header);
    block->file = file;
    block->header = header;
    block->event_position = event_position;
    block->rows.workers = files->copiers;
    hr_frame_clear(&block->rows);
    HR_TRY(hr_frame_append(&block->rows, table, first, n, error));
    batch->n_blocks++;
    return hr_frame_complete(&block->rows, error);
}

hepreco_status hr_hold_table(hr_output_files *files, const char *name, const hepreco_table *table, int event_position,
                             hr_error *error)
{
    hr_output_file *file = file_of(files, name, error);
    if (!file)
        return error->status;
    int64_t first = 0;
    for (int64_t event = 0; event < table->n_events; event++) {
        if (!files->is_shared && files->held->bytes >= files->most_batch_bytes) {
            HR_TRY(hold_events(files, file, table, event_position, first, event - first, error));
            HR_TRY(hr_send_tables(files, NULL, error));
            first = event;
        }
        files->held->bytes += bytes_of_event(table, event);
    }
    return hold_events(files, file, table, event_position, first, table->n_events - first, error);
}

/* ---- The steps of a batch ---- */

hepreco_status hr_format_batch(hr_row_batch *batch, hr_error *error)
{
    const hr_output_files *files = batch->files;
    for (int64_t i = 0; files->layout->format && i < batch->n_blocks; i++) {
        hr_row_block *block = &batch->blocks.at[i];
        HR_TRY(hr_check_written(files, block->file, files->layout->format(block, files->formatters), error));
    }
    return HEPRECO_OK;
}

/* A file's first rows fix its header. */
static hepreco_status place_block(const hr_output_files *files, hr_row_block *block, hr_error *error)
{
    hr_output_file *file = block->file;
    bool has_rows = block->rows.table.n_rows > 0;
    if (file->is_started && has_rows && strcmp(block->header, file->header) != 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the inputs have different columns, so their %s cannot share a file",
                       file->name);
    if (!file->is_started) {
        free(file->header);
        file->is_started = has_rows;
        if (!(file->header = strdup(block->header)))
            return hr_out_of_memory(error);
    }
    return hr_check_written(files, file, files->layout->place(block), error);
}

hepreco_status hr_place_batch(hr_row_batch *batch, hr_error *error)
{
    for (int64_t i = 0; i < batch->n_blocks; i++)
        HR_TRY(place_block(batch->files, &batch->blocks.at[i], error));
    return HEPRECO_OK;
}

/* ext4 and tmpfs let one thread at a time write to a file, and make the others spin. So each table has one writer. */
static void write_block(void *context, int64_t index)
{
    const hr_row_batch *batch = context;
    hr_row_block *block = &batch->blocks.at[index];
    for (int64_t e = 0; e < block->extents.n && !block->failure; e++) {
        const hr_extent *extent = &block->extents.at[e];
        block->failure = batch->files->layout->write(block, e);
        if (extent->place % WRITE_BACK_BYTES + extent->bytes >= WRITE_BACK_BYTES)
            sync_file_range(block->file->data, 0, 0, SYNC_FILE_RANGE_WRITE); /* a failure shows at the next sync */
    }
}

hepreco_status hr_write_batch(hr_row_batch *batch, hr_error *error)
{
    hr_output_files *files = batch->files;
    hr_share_work(files->writers, batch->n_blocks, write_block, batch);
    for (int64_t i = 0; i < batch->n_blocks; i++)
        HR_TRY(hr_check_written(files, batch->blocks.at[i].file, batch->blocks.at[i].failure, error));
    while (batch->n_blocks && batch->blocks.n > batch->n_blocks)
        free_block(&batch->blocks.at[--batch->blocks.n]);
    batch->n_blocks = batch->bytes = 0;
    return HEPRECO_OK;
}

/* ---- Checkpoints ---- */

static json_t *ends_of(const hr_output_files *files, int n_files)
{
    json_t *ends = json_array();
    bool failed = false;
    for (const hr_output_file *file = files->at; file < files->at + n_files; file++) {
        json_t *arrays = json_array();
        int n = HR_MAX_ARRAYS;
        while (n && !file->arrays[n - 1].n_values)
            n--;
        for (int a = 0; a < n; a++)
            failed |= json_array_append_new(arrays, json_pack("[II]", (json_int_t)file->arrays[a].n_values,
                                                              (json_int_t)file->arrays[a].last_chunk)) != 0;
        failed |=
            json_array_append_new(ends, json_pack("[sIsbo]", file->name, (json_int_t)file->bytes,
                                                  file->header ? file->header : "", file->is_started, arrays)) != 0;
    }
    if (failed)
        json_decref(ends);
    return failed ? NULL : ends;
}

json_t *hr_ends_of_tables(const hr_output_files *files) { return ends_of(files, files->n); }

hepreco_status hr_adopt_ends(hr_output_files *files, const json_t *ends, bool cuts_back, hr_error *error)
{
    for (size_t i = 0; i < json_array_size(ends); i++) {
        const char *name, *header;
        json_int_t bytes;
        int is_started;
        json_t *arrays;
        if (json_unpack(json_array_get(ends, i), "[sIsbo]", &name, &bytes, &header, &is_started, &arrays) != 0)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s is damaged: start again, without --resume", files->work);
        hr_output_file *file = file_of(files, name, error);
        if (!file)
            return error->status;
        free(file->header);
        if (!(file->header = strdup(header)))
            return hr_out_of_memory(error);
        file->bytes = bytes;
        file->is_started = is_started;
        for (size_t a = 0; a < HR_MAX_ARRAYS; a++) {
            file->arrays[a].n_values = json_integer_value(json_array_get(json_array_get(arrays, a), 0));
            file->arrays[a].last_chunk = json_integer_value(json_array_get(json_array_get(arrays, a), 1));
        }
        HR_TRY(hr_check_written(files, file, cuts_back ? files->layout->cut_back(file) : 0, error));
    }
    return HEPRECO_OK;
}

static hepreco_status sync_files(const hr_output_files *files, int n, hr_error *error)
{
    for (const hr_output_file *file = files->at; file < files->at + n; file++) {
        HR_TRY(hr_check_written(files, file, hr_sync_file(file->data), error));
        HR_TRY(hr_check_written(files, file, hr_sync_file(file->index), error));
    }
    return HEPRECO_OK;
}

hepreco_status hr_sync_tables(hr_output_files *files, hr_error *error) { return sync_files(files, files->n, error); }

static hepreco_status run_syncing(void *context, hr_error *error)
{
    hr_output_files *files = context;
    hepreco_status status = sync_files(files, files->n_synced, error);
    if (!status)
        status = files->save(files->context, files->synced_checkpoint, error);
    json_decref(files->synced_checkpoint);
    return status;
}

/* ---- From one step to the next ---- */

/* Nothing waits for a checkpoint: while one is being saved, the latest is kept for a later batch. */
static hepreco_status run_writing(void *context, hr_error *error)
{
    hr_row_batch *batch = context;
    hr_output_files *files = batch->files;
    HR_TRY(hr_place_batch(batch, error));
    HR_TRY(hr_write_batch(batch, error));
    if (batch->checkpoint) {
        if (json_object_set_new(batch->checkpoint, "files", ends_of(files, batch->n_files)) != 0)
            return hr_out_of_memory(error);
        json_decref(files->next_checkpoint);
        files->next_checkpoint = batch->checkpoint;
        batch->checkpoint = NULL;
    }
    if (!files->next_checkpoint || hr_is_busy(&files->syncing))
        return HEPRECO_OK;
    HR_TRY(hr_wait_for(&files->syncing, HEPRECO_OK, error));
    files->synced_checkpoint = files->next_checkpoint;
    files->n_synced = batch->n_files;
    files->next_checkpoint = NULL;
    hr_start_background(&files->syncing, true, run_syncing, files);
    return HEPRECO_OK;
}

static hepreco_status run_formatting(void *context, hr_error *error)
{
    hr_row_batch *batch = context;
    hr_output_files *files = batch->files;
    HR_TRY(hr_wait_for(&files->writing, hr_format_batch(batch, error), error));
    hr_start_background(&files->writing, files->threads > 1, run_writing, batch);
    return HEPRECO_OK;
}

hepreco_status hr_send_tables(hr_output_files *files, json_t *checkpoint, hr_error *error)
{
    hr_row_batch *batch = files->held;
    json_decref(batch->checkpoint);
    batch->checkpoint = checkpoint;
    batch->n_files = files->n;
    HR_TRY(hr_wait_for(&files->formatting, HEPRECO_OK, error));
    hr_start_background(&files->formatting, files->threads > 1, run_formatting, batch);
    if (files->threads == 1)
        return hr_wait_for(&files->writing, hr_wait_for(&files->formatting, HEPRECO_OK, error), error);
    files->held = files->batches + (batch - files->batches + 1) % HR_COUNT(files->batches);
    return HEPRECO_OK;
}

hepreco_status hr_wait_for_tables(hr_output_files *files, hr_error *error)
{
    hepreco_status status = hr_wait_for(&files->formatting, HEPRECO_OK, error);
    status = hr_wait_for(&files->writing, status, error);
    return hr_wait_for(&files->syncing, status, error);
}

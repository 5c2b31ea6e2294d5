/* The standalone's events and counts, and what all its files share. */
#include "pixel/tools/standalone_layout.h"

#include "io/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

extern const hr_kind hr_pixel_kind;

hr_frame *hr_pixel_frame(hr_dataset *set, const char *name, hr_error *error)
{
    const hr_kind *kind = &hr_pixel_kind;
    int place = hr_find_schema(kind->tables, kind->n_tables, name);
    const hr_schema *schema = place >= 0
                                  ? &kind->tables[place]
                                  : &kind->conditions[hr_find_schema(kind->conditions, kind->n_conditions, name)];
    hr_frame *frame = hr_dataset_frame(set, schema->name);
    return hr_frame_add_columns(frame, schema->columns, schema->n_columns, error) ? NULL : frame;
}

hr_rows hr_frame_rows(const hr_frame *frame)
{
    hr_rows rows = {.n_rows = (int32_t)frame->table.n_rows};
    for (int c = 0; c < frame->table.n_columns; c++)
        rows.column[c] = (void *)frame->table.columns[c].data;
    return rows;
}

hepreco_status hr_append_binary(const char *folder, const char *name, const void *data, size_t bytes, hr_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "abe");
    bool is_whole = file && fwrite(data, 1, bytes, file) == bytes;
    return file && fclose(file) == 0 && is_whole ? HEPRECO_OK : hr_file_error(error, "write", path);
}

/* raw.bin */

enum { MAX_FEDS = 4096, MAX_FRAGMENT_BYTES = 8 << 24, WORDS_COLUMN = HR_COLUMN_INDEX(hr_raw_rows, words) };

enum { CACHED_BYTES = 1 << 19, FED_COLUMN = HR_COLUMN_INDEX(hr_raw_rows, fed) };

static hepreco_status refuse_raw(const hr_raw_file *file, const char *cause, hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s: event %" PRId64 ", before byte %" PRId64 ": %s", file->input.name,
                   file->n_events, hr_input_position(&file->input), cause);
}

/* The frame's fills point into the buffer. Without a frame, it does not read ahead. */
static hepreco_status read_ahead(hr_input *input, int64_t bytes, hr_frame *raw, hr_error *error)
{
    if (hr_input_unread(input) >= bytes)
        return HEPRECO_OK;
    int64_t ahead = (2 * (int64_t)hr_ready_workers(input->workers) - 1) * CACHED_BYTES;
    HR_TRY(hr_frame_complete(raw, error));
    return hr_input_fill(input, raw && bytes < ahead ? ahead : bytes, error);
}

/* The next bytes, until the next call. NULL after a failure. */
static const char *take_bytes(hr_raw_file *file, int64_t bytes, hr_frame *raw, hr_error *error)
{
    hr_input *input = &file->input;
    if (read_ahead(input, bytes, raw, error))
        return NULL;
    bool is_whole = hr_input_unread(input) >= bytes;
    input->next = is_whole ? input->next + bytes : input->buffer.n;
    if (!is_whole)
        refuse_raw(file, "the file ends within the event", error);
    return is_whole ? hr_input_next(input) - bytes : NULL;
}

/* An odd number of words tells the chain that the last 64 bits are not whole. */
static hepreco_status read_fragment(hr_raw_file *file, uint32_t fed, uint32_t bytes, hr_frame *raw, hr_error *error)
{
    const char *words = take_bytes(file, bytes, raw, error);
    if (!words)
        return error->status;
    __builtin_prefetch(words + bytes); /* the next header, which another core may have read */
    int64_t row = raw->table.n_rows, n_whole = (int64_t)(bytes / 8) * 2;
    HR_TRY(hr_frame_add_rows(raw, 1, error));
    ((int32_t *)raw->table.columns[FED_COLUMN].data)[row] = (int32_t)fed;
    HR_TRY(hr_frame_extend_list(raw, WORDS_COLUMN, NULL, n_whole, error));
    HR_TRY(hr_frame_copy(raw, WORDS_COLUMN, raw->table.columns[WORDS_COLUMN].offsets[row], words, n_whole, error));
    uint32_t last = 0;
    memcpy(&last, words + 4 * n_whole, bytes % 8 < sizeof last ? bytes % 8 : sizeof last);
    return bytes % 8 ? hr_frame_extend_list(raw, WORDS_COLUMN, &last, 1, error) : HEPRECO_OK;
}

static hepreco_status read_fragments(hr_raw_file *file, uint32_t n, hr_frame *raw, hr_error *error)
{
    size_t total = 0;
    for (uint32_t i = 0, header[2]; i < n; i++) {
        const char *start = take_bytes(file, sizeof header, raw, error);
        if (!start)
            return error->status;
        memcpy(header, start, sizeof header);
        uint32_t fed = header[0], bytes = header[1];
        if (fed >= MAX_FEDS || bytes >= MAX_FRAGMENT_BYTES)
            return refuse_raw(file, "this is no FED's number and length: the file is damaged, or not raw data", error);
        total += bytes;
        if (raw && total <= file->most_bytes) {
            HR_TRY(read_fragment(file, fed, bytes, raw, error));
        } else if (raw && bytes) { /* no other rank would notice that the file is cut off */
            HR_TRY(hr_frame_complete(raw, error));
            HR_TRY(hr_input_skip(&file->input, bytes - 1, error));
            if (!take_bytes(file, 1, raw, error))
                return error->status;
        } else {
            HR_TRY(hr_input_skip(&file->input, bytes, error));
        }
    }
    if (raw && total > file->most_bytes)
        hr_frame_refuse_event(raw, HR_TOO_MANY_ROWS);
    return HEPRECO_OK;
}

hepreco_status hr_read_raw_event(hr_raw_file *file, hr_frame *raw, bool *ended, hr_error *error)
{
    uint32_t n_fragments;
    HR_TRY(read_ahead(&file->input, sizeof n_fragments, raw, error));
    if ((*ended = !hr_input_unread(&file->input)))
        return HEPRECO_OK;
    const char *start = take_bytes(file, sizeof n_fragments, raw, error);
    if (!start)
        return error->status;
    memcpy(&n_fragments, start, sizeof n_fragments);
    if (n_fragments > MAX_FEDS)
        return refuse_raw(file, "this is no number of FEDs: the file is damaged, or not raw data", error);
    if (raw)
        HR_TRY(hr_frame_begin_event(raw, file->n_events, error));
    HR_TRY(read_fragments(file, n_fragments, raw, error));
    file->n_events++;
    return HEPRECO_OK;
}

hepreco_status hr_append_raw_events(const hr_frame *raw, const char *folder, hr_error *error)
{
    hr_raw_rows rows = {.rows = hr_frame_rows(raw)};
    const int64_t *first_row = raw->table.offsets, *first_word = raw->table.columns[WORDS_COLUMN].offsets;
    size_t bytes = sizeof(uint32_t) * (size_t)(raw->table.n_events + raw->table.n_rows + hr_frame_weight(raw));
    uint32_t *words = malloc(bytes), *next = words;
    for (int64_t e = 0; words && e < raw->table.n_events; e++) {
        *next++ = (uint32_t)(first_row[e + 1] - first_row[e]);
        for (int64_t row = first_row[e]; row < first_row[e + 1]; row++) {
            next[0] = (uint32_t)rows.fed[row];
            next[1] = 4 * (uint32_t)(first_word[row + 1] - first_word[row]);
            next = mempcpy(next + 2, rows.words + first_word[row], next[1]);
        }
    }
    hepreco_status status = words ? hr_append_binary(folder, "raw.bin", words, bytes, error) : hr_out_of_memory(error);
    free(words);
    return status;
}

/* The counts */

static const struct {
    const char *name;
    size_t offset, bytes; /* in hr_event_counts */
} count_files[] = {{"digicluster.bin", offsetof(hr_event_counts, modules), 12},
                   {"tracks.bin", offsetof(hr_event_counts, tuples), 4},
                   {"vertices.bin", offsetof(hr_event_counts, vertices), 4}};

/* The first file tells the number of events. */
static hepreco_status take_counts(const hr_input *file, int which, hr_event_counts **counts, int64_t *n_events,
                                  hr_error *error)
{
    size_t bytes = count_files[which].bytes;
    int64_t n = file->buffer.n / (int64_t)bytes;
    if ((size_t)file->buffer.n % bytes)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s: its size is no multiple of %zu bytes", file->name, bytes);
    if (*counts && n != *n_events)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s: it has %" PRId64 " events, but %s has %" PRId64, file->name, n,
                       count_files[0].name, *n_events);
    if (!*counts && !(*counts = calloc((size_t)n + 1, sizeof **counts)))
        return hr_out_of_memory(error);
    *n_events = n;
    for (int64_t event = 0; event < n; event++)
        memcpy((char *)&(*counts)[event] + count_files[which].offset, file->buffer.at + bytes * (size_t)event, bytes);
    return HEPRECO_OK;
}

hepreco_status hr_read_standalone_counts(const char *folder, hr_event_counts **counts, int64_t *n_events,
                                         hr_error *error)
{
    *counts = NULL;
    *n_events = 0;
    for (int which = 0; which < HR_COUNT(count_files); which++) {
        char path[PATH_MAX];
        hr_input file;
        if (!hr_find_file(path, folder, count_files[which].name))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: there is no %s to validate against", folder,
                           count_files[which].name);
        hepreco_status status = hr_input_load(&file, path, INT64_MAX, error);
        status = status ? status : take_counts(&file, which, counts, n_events, error);
        hr_input_close(&file);
        HR_TRY(status);
    }
    return HEPRECO_OK;
}

hepreco_status hr_append_standalone_counts(const char *folder, const hr_event_counts *counts, hr_error *error)
{
    for (int which = 0; which < HR_COUNT(count_files); which++)
        HR_TRY(hr_append_binary(folder, count_files[which].name, (const char *)counts + count_files[which].offset,
                                count_files[which].bytes, error));
    return HEPRECO_OK;
}

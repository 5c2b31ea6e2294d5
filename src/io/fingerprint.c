#include "io/fingerprint.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { CHECKED_BYTES = 256 << 20 }; /* a fraction of a second */

static uLong checksum_of(const char *path)
{
    unsigned char block[1 << 16];
    uLong sum = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    while (!feof(file) && !ferror(file))
        sum = crc32_z(sum, block, fread(block, 1, sizeof block, file));
    fclose(file);
    return sum;
}

static void add_file(json_t *prints, const char *path, off_t *budget)
{
    struct stat about;
    if (strcmp(path, "-") == 0 || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return;
    bool is_read = about.st_size <= *budget;
    *budget -= is_read ? about.st_size : 0;
    json_array_append_new(prints, is_read
                                      ? json_sprintf("%lld bytes, %08lx", (long long)about.st_size, checksum_of(path))
                                      : json_sprintf("%lld bytes, at %lld.%09ld", (long long)about.st_size,
                                                     (long long)about.st_mtim.tv_sec, about.st_mtim.tv_nsec));
}

/* A job's log beside the data must not count as a change. */
static void add_path(json_t *prints, const char *path, off_t *budget)
{
    add_file(prints, path, budget);
    json_t *names = hr_list_folder(path, "@(*.csv|*.gz|*.h5|*.parquet|*.root|*.bin|conditions.json|run.json)");
    for (size_t i = 0; i < json_array_size(names); i++) {
        char inside[PATH_MAX + NAME_MAX + 2];
        snprintf(inside, sizeof inside, "%s/%s", path, json_string_value(json_array_get(names, i)));
        add_file(prints, inside, budget);
    }
    json_decref(names);
}

json_t *hr_fingerprint_files(const hepreco_request *request)
{
    json_t *prints = json_array();
    off_t budget = CHECKED_BYTES;
    for (int i = 0; i < request->flags.n; i++)
        if (request->flags.at[i].is_input)
            add_path(prints, request->flags.at[i].value, &budget);
    for (int i = 0; i < request->n_inputs; i++)
        add_path(prints, request->inputs[i], &budget);
    return prints;
}

static uint32_t add(uint32_t checksum, const void *data, size_t bytes)
{
    return bytes ? (uint32_t)crc32_z(checksum, data, bytes) : checksum;
}

uint32_t hr_checksum(uint32_t checksum, const hepreco_table *table, int64_t n_events)
{
    size_t n_rows = (size_t)table->offsets[n_events];
    checksum = add(checksum, table->offsets, sizeof(int64_t) * ((size_t)n_events + 1));
    for (const hepreco_column *column = table->columns; column < table->columns + table->n_columns; column++) {
        if (column->offsets)
            checksum = add(checksum, column->offsets, sizeof(int64_t) * (n_rows + 1));
        checksum =
            add(checksum, column->data, column->stride * (column->offsets ? (size_t)column->offsets[n_rows] : n_rows));
    }
    return checksum;
}

uint32_t hr_fingerprint_event(uint32_t checksum, const hr_dataset *event)
{
    for (const hr_frame *frame = event->frames; frame < event->frames + event->n; frame++) {
        checksum = add(checksum, frame->table.numbers, sizeof(int64_t) * (size_t)frame->table.n_events);
        checksum = frame->table.n_events ? hr_checksum(checksum, &frame->table, frame->table.n_events) : checksum;
    }
    return checksum;
}

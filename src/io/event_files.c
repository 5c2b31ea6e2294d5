#include "io/foreign_files.h"

#include "io/event_set.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *about;
} kinds[] = {{"spacepoint", "space points"},
             {"spacepoints", "space points"},
             {"hits", "hits"},
             {"simhits", "simulated hits"},
             {"measurements", "measurements"}};

typedef struct {
    hr_event_reader input, *current;
    hr_chain_setup *setup;
    hr_open_fn *open;
    struct dirent **entries;
    int n_entries, place, n_opened;
    const char *kind;
    hr_event_set numbers;
    char folder[PATH_MAX], path[PATH_MAX + NAME_MAX + 1];
} folder_reader;

/* Whether the entry is "...-<kind>.csv", or that gzipped and with no unpacked copy, which would come just before. */
static bool is_of_kind(const folder_reader *files, int place)
{
    const char *name = files->entries[place]->d_name, *before = place ? files->entries[place - 1]->d_name : "";
    size_t length = strlen(name), ending = strlen(files->kind) + strlen("-.csv");
    bool is_packed = length > 3 && strcmp(name + length - 3, ".gz") == 0;
    length -= is_packed ? 3 : 0;
    if (name[0] == '.' || length <= ending || (is_packed && strlen(before) == length && !memcmp(before, name, length)))
        return false;
    const char *tail = name + length - ending;
    return strchr("-_", tail[0]) && !strncmp(tail + 1, files->kind, strlen(files->kind)) &&
           !strncmp(name + length - 4, ".csv", 4);
}

static int count_files(const folder_reader *files)
{
    int n = 0;
    for (int place = 0; place < files->n_entries; place++)
        n += is_of_kind(files, place);
    return n;
}

/* Leaves `current` NULL after the last. A file with no event number gets its place among the files. */
static hepreco_status open_next_file(folder_reader *files, hr_error *error)
{
    if (files->current)
        files->current->close(files->current);
    files->current = NULL;
    while (files->place < files->n_entries && !is_of_kind(files, files->place))
        files->place++;
    if (files->place == files->n_entries)
        return HEPRECO_OK;
    snprintf(files->path, sizeof files->path, "%s/%s", files->folder, files->entries[files->place++]->d_name);
    int64_t own_number = files->setup->input_number;
    files->setup->input_number = files->n_opened++;
    hepreco_status status = files->open(files->setup, files->path, &files->current, error);
    files->setup->input_number = own_number;
    if (!status && !files->current)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is neither of TrackML nor of ACTS", files->path);
    return status;
}

static hepreco_status check_number(folder_reader *files, int64_t number, hr_error *error)
{
    bool is_new;
    HR_TRY(hr_event_set_add(&files->numbers, number, &is_new, error));
    if (!is_new)
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s has an event %" PRId64 ", as an earlier file there has: name the files, with --renumber",
                       files->path, number);
    return HEPRECO_OK;
}

static hepreco_status next(hr_event_reader *input, hr_dataset *events, int64_t *number, bool *ended, hr_error *error)
{
    folder_reader *files = (folder_reader *)input;
    for (*ended = true; files->current;) {
        HR_TRY(files->current->next(files->current, events, number, ended, error));
        if (!*ended)
            return check_number(files, *number, error);
        HR_TRY(open_next_file(files, error));
        if (events && events->n && !events->frames[0].table.n_events) /* the next file may have other columns */
            hr_dataset_free(events);
    }
    return HEPRECO_OK;
}

static const char *file_of(const hr_event_reader *input, const char *stage)
{
    return strcmp(stage, "hits") == 0 ? ((const folder_reader *)input)->path : NULL;
}

static void close_files(hr_event_reader *input)
{
    folder_reader *files = (folder_reader *)input;
    if (files->current)
        files->current->close(files->current);
    for (int i = 0; i < files->n_entries; i++)
        free(files->entries[i]);
    free((void *)files->entries);
    hr_event_set_free(&files->numbers);
    free(files);
}

hepreco_status hr_open_event_files(hr_chain_setup *setup, const char *folder, hr_open_fn *open, hr_event_reader **input,
                                   hr_error *error)
{
    folder_reader *files = calloc(1, sizeof *files);
    if (!files)
        return hr_out_of_memory(error);
    files->input = (hr_event_reader){.next = next, .close = close_files, .file = file_of};
    files->setup = setup;
    files->open = open;
    snprintf(files->folder, sizeof files->folder, "%s", folder);
    files->n_entries = scandir(folder, &files->entries, NULL, versionsort);
    for (int k = 0; k < HR_COUNT(kinds); k++) {
        files->kind = kinds[k].name;
        int n = count_files(files);
        if (n == 0)
            continue;
        hr_tell(setup->request, HEPRECO_NOTE, "%s: reading the %s, from %d file%s named *-%s.csv", folder,
                kinds[k].about, n, n == 1 ? "" : "s", files->kind);
        *input = &files->input;
        return open_next_file(files, error);
    }
    close_files(&files->input);
    return HEPRECO_OK;
}

hepreco_status hr_open_foreign_truth(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    char own[PATH_MAX];
    hr_open_fn *open = setup->tools->open_truth;
    if (!open || hr_find_table(own, path, "particles"))
        return HEPRECO_OK;
    return hr_is_folder(path) ? hr_open_event_files(setup, path, open, input, error) : open(setup, path, input, error);
}

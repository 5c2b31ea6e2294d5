#include "io/foreign_files.h"

#include "io/event_set.h"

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
    json_t *names;
    size_t n_opened;
    hr_event_set numbers;
    char folder[PATH_MAX], path[PATH_MAX + NAME_MAX + 1];
} folder_reader;

static const char *name_at(const json_t *names, size_t place)
{
    return json_string_value(json_array_get(names, place));
}

/* Those named "...-<kind>.csv", or that gzipped and with no unpacked copy, which would come just before. */
static json_t *list_files(const char *folder, const char *kind)
{
    char pattern[100];
    snprintf(pattern, sizeof pattern, "[!.]*[-_]%s.csv?(.gz)", kind);
    json_t *names = hr_list_folder(folder, pattern);
    for (size_t i = json_array_size(names); i-- > 1;)
        if (strncmp(name_at(names, i), name_at(names, i - 1), strlen(name_at(names, i - 1))) == 0 &&
            strcmp(name_at(names, i) + strlen(name_at(names, i - 1)), ".gz") == 0)
            json_array_remove(names, i);
    return names;
}

/* Leaves `current` NULL after the last. A file with no event number gets its place among the files. */
static hepreco_status open_next_file(folder_reader *files, hr_error *error)
{
    if (files->current)
        files->current->close(files->current);
    files->current = NULL;
    if (files->n_opened == json_array_size(files->names))
        return HEPRECO_OK;
    snprintf(files->path, sizeof files->path, "%s/%s", files->folder, name_at(files->names, files->n_opened));
    int64_t own_number = files->setup->input_number;
    files->setup->input_number = (int64_t)files->n_opened++;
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
    json_decref(files->names);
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
    for (int k = 0; k < HR_COUNT(kinds); k++) {
        json_decref(files->names);
        files->names = list_files(folder, kinds[k].name);
        size_t n = json_array_size(files->names);
        if (n == 0)
            continue;
        hr_tell(setup->request, HEPRECO_NOTE, "%s: reading the %s, from %zu file%s named *-%s.csv", folder,
                kinds[k].about, n, n == 1 ? "" : "s", kinds[k].name);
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

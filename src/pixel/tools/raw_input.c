/* The data folder of pixeltrack-standalone, as an input and as what `simulate --raw` writes. */
#include "pixel/tools/hooks.h"

#include "io/table_files.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    hr_event_reader input;
    hr_raw_file file;
} raw_reader;

bool hr_find_raw_file(char *file, const char *input)
{
    if (hr_is_folder(input))
        return hr_find_file(file, input, "raw.bin");
    snprintf(file, PATH_MAX, "%s", input);
    return fnmatch("*.bin", input, 0) == 0 || fnmatch("*.bin.gz", input, 0) == 0;
}

static hepreco_status next(hr_event_reader *input, hr_dataset *events, int64_t *number, bool *ended, hr_error *error)
{
    raw_reader *raw = (raw_reader *)input;
    hr_frame *frame = events ? hr_pixel_frame(events, "raw", error) : NULL;
    *number = raw->file.n_events;
    return events && !frame ? error->status : hr_read_raw_event(&raw->file, frame, ended, error);
}

static void close_reader(hr_event_reader *input)
{
    hr_input_close(&((raw_reader *)input)->file.input);
    free(input);
}

static const char *file_of(const hr_event_reader *input, const char *stage)
{
    return strcmp(stage, "raw") == 0 ? ((const raw_reader *)input)->file.input.name : NULL;
}

hepreco_status hr_open_raw_data(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error)
{
    char file[PATH_MAX];
    if (!hr_find_raw_file(file, path))
        return HEPRECO_OK;
    raw_reader *raw = calloc(1, sizeof *raw);
    if (!raw)
        return hr_out_of_memory(error);
    raw->input = (hr_event_reader){.next = next, .close = close_reader, .file = file_of, .fills_chunks = true};
    *input = &raw->input;
    raw->file.most_bytes = hr_memory_limit(setup->chain) / HR_INPUT_SHARE;
    HR_TRY(hr_input_open(&raw->file.input, file, error));
    raw->file.input.workers = setup->readers;
    return HEPRECO_OK;
}

/* The record of a later release lists its "files". */
static bool is_dump_of_first_release(const char *folder)
{
    char path[PATH_MAX];
    json_t *record = hr_find_file(path, folder, "run.json") ? json_load_file(path, 0, NULL) : NULL;
    const char *command = json_string_value(json_object_get(record, "command"));
    bool is_dump = command && strcmp(command, "simulate") != 0 && !json_object_get(record, "files");
    json_decref(record);
    return is_dump;
}

hepreco_status hr_suggest_hit_origin(hr_chain_setup *setup, const char *folder, hr_error *error)
{
    char path[PATH_MAX];
    if (!is_dump_of_first_release(folder) && !hr_find_file(path, folder, "raw.bin"))
        return HEPRECO_OK;
    return hr_suggest_option(setup, "hit_origin", "beam", error);
}

hepreco_status hr_load_standalone_conditions(hr_chain_setup *setup, const char *folder, bool needs_all, hr_error *error)
{
    if (!hr_is_folder(folder))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is not a folder of conditions", folder);
    hepreco_chain *chain = setup->chain;
    hr_dataset conditions = {0};
    hepreco_status status = hr_read_standalone_conditions(folder, needs_all, &conditions, error);
    for (int i = 0; i < conditions.n && !status; i++) {
        status =
            hr_chain_status(chain, hepreco_conditions(chain, conditions.names[i], &conditions.frames[i].table), error);
        if (status)
            hr_locate(error, "%s", folder);
    }
    hr_dataset_free(&conditions);
    return status;
}

/* The events, and the counts that the chain finds in them. */
static hepreco_status append(hr_chain_setup *setup, const hr_frame *raw, const char *folder, hr_error *error)
{
    hepreco_chain *chain = setup->chain;
    HR_TRY(hr_append_raw_events(raw, folder, error));
    HR_TRY(hr_chain_status(chain, hepreco_input(chain, "raw", &raw->table), error));
    HR_TRY(hr_chain_status(chain, hepreco_run(chain, NULL), error));
    for (int64_t event = 0; event < raw->table.n_events; event++) {
        hr_event_counts counts;
        HR_TRY(hr_count_event(chain, event, &counts, error));
        HR_TRY(hr_append_standalone_counts(folder, &counts, error));
    }
    return HEPRECO_OK;
}

static hepreco_status begin_folder(hr_chain_setup *setup, const hr_dataset *conditions, const char *folder,
                                   hr_error *error)
{
    HR_TRY(hr_write_standalone_conditions(folder, conditions, error));
    return hr_chain_status(setup->chain, hepreco_set(setup->chain, "dump", HR_COUNTED_STAGES), error);
}

const hr_native_format hr_standalone_format = {
    .frame = "raw",
    .files = (const char *const[]){"fedIds.bin", "cablingMap.bin", "gain.bin", "cpefast.bin", "beamspot.bin",
                                   "digicluster.bin", "tracks.bin", "vertices.bin", "raw.bin", NULL},
    .begin = begin_folder,
    .append = append,
    .append_events = hr_append_raw_events,
};

#include "cli/output.h"

#include "cli/messages.h"
#include "cli/table_feed.h"
#include "io/writer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX + 100];
} path;

static path join(const char *folder, const char *name, const char *ending)
{
    path joined;
    snprintf(joined.text, sizeof joined.text, "%s/%s%s", folder, name, ending);
    return joined;
}

/* JSON is UTF-8, which a file's name need not be. */
static json_t *as_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    return string ? string : json_string("(not UTF-8)");
}

static void add_stamp(json_t *stamps, const char *file)
{
    struct stat about;
    if (file && stat(file, &about) == 0 && S_ISREG(about.st_mode))
        json_array_append_new(stamps, json_pack("[II]", (json_int_t)about.st_size, (json_int_t)about.st_mtime));
}

/* The options that only choose where the work is done are left out, since they change no byte. */
static hepreco_status describe_run(hr_output *output, const char *command, hr_error *error)
{
    const hr_task *task = output->source->task;
    const hr_arguments *arguments = task->arguments;
    const hr_common_settings *common = &task->session.chain->common;
    json_t *inputs = json_array(), *options = json_object();
    output->stamps = json_pack("[fb]", arguments->events, arguments->renumber);
    for (int i = 0; i < arguments->n_inputs; i++) {
        json_array_append_new(inputs, as_text(arguments->inputs[i]));
        add_stamp(output->stamps, arguments->inputs[i]);
    }
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        add_stamp(output->stamps, arguments->n_inputs ? output->source->files[0][t] : NULL);
        add_stamp(output->stamps, task->condition_files[t]);
    }
    add_stamp(output->stamps, common->detector);
    add_stamp(output->stamps, task->session.extra_file);
    for (int i = 0; i < arguments->n_settings; i++) {
        const char *key = arguments->settings[i].key;
        if (!hr_find_option(hr_common_options, key) || strcmp(key, "algebra") == 0)
            json_object_set_new(options, key, as_text(arguments->settings[i].value));
    }
    const char *flags[][2] = {{"modules", arguments->modules},
                              {"vertices", arguments->vertices},
                              {"conditions", arguments->conditions},
                              {"stop_after", task->session.stop_after},
                              {"dump", common->dump[0] ? common->dump : NULL}};
    for (int i = 0; i < HR_COUNT(flags); i++)
        if (flags[i][1])
            json_object_set_new(options, flags[i][0], as_text(flags[i][1]));
    output->run = json_pack("{ss si ss ss so so so so}", "hepreco", hepreco_version(), "format", 1, "command", command,
                            "chain", task->kind->name, "detector", as_text(common->detector), "preset",
                            as_text(common->preset), "options", options, "inputs", inputs);
    if (task->simulator)
        json_object_set_new(output->run, "seed", json_integer((json_int_t)arguments->seed));
    return output->run && output->stamps ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status make_folders(hr_output *output, hr_error *error)
{
    char parent[PATH_MAX];
    if (!output->folder[0] || snprintf(output->work, PATH_MAX, "%s/.unfinished", output->folder) >= PATH_MAX)
        return hr_fail(error, HEPRECO_ERR_USAGE, "the name of the output folder is empty or too long");
    for (const char *slash = output->folder; (slash = strchr(slash + 1, '/'));) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - output->folder), output->folder);
        if (slash[strspn(slash, "/")])
            mkdir(parent, 0777);
    }
    output->made_folder = mkdir(output->folder, 0777) == 0;
    if (!output->made_folder && !hr_is_folder(output->folder))
        return hr_file_error(error, "make the folder", output->folder);
    if ((mkdir(output->work, 0777) != 0 && errno != EEXIST) ||
        (output->lock = open(output->work, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        return hr_file_error(error, "write in", output->folder);
    /* Some cluster file systems have no locks. */
    if (flock(output->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(output->lock);
        return hr_fail(error, HEPRECO_ERR_USAGE, "another run is writing to %s", output->folder);
    }
    output->is_open = true;
    return HEPRECO_OK;
}

static void empty_work(const hr_output *output)
{
    DIR *folder = opendir(output->work);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(output->lock, entry->d_name, 0);
    if (folder)
        closedir(folder);
}

static hepreco_status reopen_file(hr_output *output, const char *name, json_int_t bytes, const char *header,
                                  hr_error *error)
{
    hr_output_file *file = &output->files[output->n_files++];
    snprintf(file->name, sizeof file->name, "%s", name);
    path part = join(output->work, file->name, ".part");
    struct stat about;
    file->is_started = bytes > 0;
    if (!(file->header = strdup(header)))
        return hr_out_of_memory(error);
    if (stat(part.text, &about) != 0 || about.st_size < bytes)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is damaged: start again, without --resume", part.text);
    if (truncate(part.text, bytes) != 0 || !(file->file = fopen(part.text, "ae")))
        return hr_file_error(error, "write", part.text);
    return HEPRECO_OK;
}

static hepreco_status resume(hr_output *output, json_t *checkpoint, json_t **progress, hr_error *error)
{
    output->has_checkpoint = true;
    if (!json_equal(json_object_get(checkpoint, "run"), output->run) ||
        !json_equal(json_object_get(checkpoint, "stamps"), output->stamps))
        return hr_fail(
            error, HEPRECO_ERR_USAGE,
            "the run that was stopped in %s had other inputs or options: repeat those, or leave out --resume",
            output->folder);
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(checkpoint, "files"), i, entry) {
        const char *name, *header;
        json_int_t bytes;
        if (i >= HR_MAX_OUTPUTS || json_unpack(entry, "[sIs]", &name, &bytes, &header) != 0 || strchr(name, '/'))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s is damaged: start again, without --resume", output->work);
        HR_TRY(reopen_file(output, name, bytes, header, error));
    }
    *progress = json_incref(json_object_get(checkpoint, "progress"));
    return HEPRECO_OK;
}

hepreco_status hr_open_output(hr_output *output, const hr_event_source *source, const char *command, json_t **progress,
                              hr_error *error)
{
    *output = (hr_output){.source = source, .folder = source->task->arguments->output};
    if (!output->folder)
        return HEPRECO_OK;
    HR_TRY(describe_run(output, command, error));
    HR_TRY(make_folders(output, error));
    path saved = join(output->work, "checkpoint", "");
    json_t *checkpoint = source->task->arguments->resume ? json_load_file(saved.text, 0, NULL) : NULL;
    if (!checkpoint) {
        empty_work(output);
        return HEPRECO_OK;
    }
    hepreco_status status = resume(output, checkpoint, progress, error);
    json_decref(checkpoint);
    return status;
}

static bool is_file(const char *name, const struct stat *file)
{
    struct stat about;
    return name && stat(name, &about) == 0 && about.st_dev == file->st_dev && about.st_ino == file->st_ino;
}

static hepreco_status check_target(const hr_output *output, const char *name, hr_error *error)
{
    const hr_task *task = output->source->task;
    path target = join(output->folder, name, ".csv");
    struct stat about;
    if (stat(target.text, &about) != 0)
        return HEPRECO_OK;
    bool is_input = is_file(task->session.extra_file, &about);
    for (int t = 0; t < HR_MAX_TABLES; t++)
        is_input |= is_file(task->condition_files[t], &about);
    for (int i = 0; i < task->arguments->n_inputs; i++) {
        path inside = join(task->arguments->inputs[i], name, ".csv");
        is_input |= is_file(task->arguments->inputs[i], &about) || is_file(inside.text, &about);
    }
    if (is_input || S_ISDIR(about.st_mode))
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s is %s: choose another folder for -o", target.text,
                       is_input ? "part of the input" : "a folder");
    return HEPRECO_OK;
}

static hepreco_status cannot_write(const hr_output *output, const char *name, hr_error *error)
{
    path target = join(output->folder, name, ".csv");
    return hr_file_error(error, "write", target.text);
}

hepreco_status hr_write_table(hr_output *output, const char *name, const hepreco_table *table, int event_position,
                              hr_error *error)
{
    if (!output->folder)
        return HEPRECO_OK;
    hr_output_file *file = output->files;
    while (file < output->files + output->n_files && strcmp(file->name, name) != 0)
        file++;
    if (!file->file) {
        HR_TRY(check_target(output, name, error));
        path part = join(output->work, name, ".part");
        if (!(file->file = fopen(part.text, "we")))
            return cannot_write(output, name, error);
        snprintf(file->name, sizeof file->name, "%s", name);
        output->n_files++;
    }
    if (file->is_started && !table->n_rows)
        return HEPRECO_OK;
    char *header = hr_csv_header(table, event_position);
    if (!header)
        return hr_out_of_memory(error);
    bool differs = file->is_started && strcmp(header, file->header) != 0;
    free(file->header);
    file->header = header;
    if (differs)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the inputs have different columns, so their %s cannot share a file",
                       name);
    if (!file->is_started && table->n_rows && fputs(header, file->file) < 0)
        return cannot_write(output, name, error);
    file->is_started |= table->n_rows > 0;
    errno = hr_write_csv_rows(file->file, table, event_position, output->source->task->session.chain->threads);
    return errno ? cannot_write(output, name, error) : HEPRECO_OK;
}

hepreco_status hr_write_events(hr_output *output, const hepreco_table *table, hr_error *error)
{
    hr_frame *events = &output->events;
    hr_frame_clear(events);
    HR_TRY(hr_frame_add_columns(events, hr_event_list.columns, hr_event_list.n_columns, error));
    events->table.columns[0].labels = hr_event_list.labels;
    for (int64_t event = 0; event < table->n_events; event++) {
        HR_TRY(hr_frame_begin_event(events, hepreco_table_event_number(table, event), error));
        HR_TRY(HR_FRAME_ROW(events, error, hepreco_table_event_status(table, event) != HEPRECO_OK));
    }
    return hr_write_table(output, hr_event_list.name, &events->table, 0, error);
}

static bool make_last(FILE *file) { return fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL); }

/* Writes "json.part" in the hidden folder. */
static hepreco_status write_json(const hr_output *output, const json_t *object, hr_error *error)
{
    if (!object)
        return hr_out_of_memory(error);
    path part = join(output->work, "json", ".part");
    FILE *file = fopen(part.text, "we");
    bool is_whole = file && json_dumpf(object, file, JSON_INDENT(2)) == 0 && fputc('\n', file) >= 0 && make_last(file);
    if (file && fclose(file) != 0)
        is_whole = false;
    return is_whole ? HEPRECO_OK : hr_file_error(error, "write in", output->folder);
}

static hepreco_status move(const hr_output *output, const char *name, path target, hr_error *error)
{
    path part = join(output->work, name, ".part");
    return rename(part.text, target.text) == 0 ? HEPRECO_OK : hr_file_error(error, "write", target.text);
}

hepreco_status hr_write_checkpoint(hr_output *output, json_t *progress, hr_error *error)
{
    json_t *checkpoint =
        json_pack("{sO sO so s[]}", "run", output->run, "stamps", output->stamps, "progress", progress, "files");
    hepreco_status status = HEPRECO_OK;
    for (const hr_output_file *file = output->files; file < output->files + output->n_files && !status; file++) {
        struct stat about;
        if (!make_last(file->file) || fstat(fileno(file->file), &about) != 0)
            status = cannot_write(output, file->name, error);
        else if (json_array_append_new(json_object_get(checkpoint, "files"),
                                       json_pack("[sIs]", file->name, (json_int_t)about.st_size, file->header)))
            status = hr_out_of_memory(error);
    }
    status = status ? status : write_json(output, checkpoint, error);
    json_decref(checkpoint);
    HR_TRY(status);
    output->has_checkpoint = true;
    return move(output, "json", join(output->work, "checkpoint", ""), error);
}

static void note_leftovers(const hr_output *output, const json_t *written)
{
    const hr_kind *kind = output->source->task->kind;
    for (int t = 0; t < kind->n_tables; t++) {
        path old = join(output->folder, kind->tables[t].name, ".csv");
        if (!json_object_get(written, kind->tables[t].name) && access(old.text, F_OK) == 0)
            hr_note("%s is not from this run, and is left as it was", old.text);
    }
}

hepreco_status hr_finish_output(hr_output *output, json_t *summary, hr_error *error)
{
    bool is_described = !output->folder || json_object_update(output->run, summary) == 0;
    json_decref(summary);
    if (!output->folder || !is_described)
        return is_described ? HEPRECO_OK : hr_out_of_memory(error);
    for (const hr_output_file *file = output->files; file < output->files + output->n_files; file++)
        if ((!file->is_started && fputs(file->header, file->file) < 0) || !make_last(file->file))
            return cannot_write(output, file->name, error);
    HR_TRY(write_json(output, output->run, error));

    /* A folder has a run.json only while its tables are all of one run. */
    path record = join(output->folder, "run", ".json");
    unlinkat(output->lock, "checkpoint", 0);
    unlink(record.text);
    output->has_checkpoint = false;
    for (const hr_output_file *file = output->files; file < output->files + output->n_files; file++)
        HR_TRY(move(output, file->name, join(output->folder, file->name, ".csv"), error));
    for (const char *const *name = output->other_files; name && *name; name++) {
        path target = join(output->folder, *name, "");
        if (renameat(output->lock, *name, AT_FDCWD, target.text) != 0)
            return hr_file_error(error, "write", target.text);
    }
    note_leftovers(output, json_object_get(output->run, "rows"));
    return move(output, "json", record, error);
}

void hr_close_output(hr_output *output, hepreco_status status)
{
    for (int i = 0; i < output->n_files; i++) {
        if (output->files[i].file)
            fclose(output->files[i].file);
        free(output->files[i].header);
    }
    if (output->is_open && (!output->has_checkpoint || status == HEPRECO_ERR_INPUT)) {
        empty_work(output);
        rmdir(output->work);
    }
    if (output->is_open)
        close(output->lock);
    if (status && output->made_folder)
        rmdir(output->folder);
    json_decref(output->run);
    json_decref(output->stamps);
    hr_frame_free(&output->events);
}

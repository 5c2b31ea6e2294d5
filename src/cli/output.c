#include "cli/output.h"

#include "cli/messages.h"
#include "cli/record.h"
#include "cli/table_feed.h"
#include "io/hdf5_files.h"
#include "io/spool.h"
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
    snprintf(joined.text, sizeof joined.text, "%.*s/%.64s%s", PATH_MAX, folder, name, ending);
    return joined;
}

static const char *ending(const hr_output *output) { return output->is_hdf5 ? ".h5" : ".csv"; }

static void add_stamp(json_t *stamps, const char *file)
{
    struct stat about;
    if (file && stat(file, &about) == 0 && S_ISREG(about.st_mode))
        json_array_append_new(stamps, json_pack("[II]", (json_int_t)about.st_size, (json_int_t)about.st_mtime));
}

static hepreco_status describe_run(hr_output *output, const char *command, hr_error *error)
{
    const hr_task *task = output->source->task;
    const hr_arguments *arguments = task->arguments;
    output->run = hr_describe_run(task, command);
    output->stamps = json_pack("[b]", output->is_hdf5);
    for (int i = 0; i < arguments->n_inputs; i++)
        add_stamp(output->stamps, arguments->inputs[i]);
    for (int t = 0; t < HR_MAX_TABLES; t++) {
        add_stamp(output->stamps, arguments->n_inputs ? output->source->files[0][t] : NULL);
        add_stamp(output->stamps, task->condition_files[t]);
    }
    add_stamp(output->stamps, task->session.extra_file);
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
                                  bool is_started, hr_error *error)
{
    hr_output_file *file = &output->files[output->n_files++];
    snprintf(file->name, sizeof file->name, "%s", name);
    path part = join(output->work, file->name, ".part");
    struct stat about;
    file->is_started = is_started;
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
        int is_started;
        if (i >= HR_MAX_OUTPUTS || json_unpack(entry, "[sIsb]", &name, &bytes, &header, &is_started) != 0 ||
            strchr(name, '/'))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s is damaged: start again, without --resume", output->work);
        HR_TRY(reopen_file(output, name, bytes, header, is_started, error));
    }
    *progress = json_incref(json_object_get(checkpoint, "progress"));
    return HEPRECO_OK;
}

void hr_open_output_in_memory(hr_output *output, const hr_event_source *source)
{
    const hr_arguments *arguments = source->task->arguments;
    *output =
        (hr_output){.source = source, .folder = arguments->output, .is_hdf5 = arguments->hdf5, .is_in_memory = true};
}

hepreco_status hr_open_output(hr_output *output, const hr_event_source *source, const char *command, json_t **progress,
                              hr_error *error)
{
    const hr_arguments *arguments = source->task->arguments;
    *output = (hr_output){.source = source, .folder = arguments->output, .is_hdf5 = arguments->hdf5};
    if (!output->folder)
        return HEPRECO_OK;
    HR_TRY(describe_run(output, command, error));
    HR_TRY(make_folders(output, error));
    path saved = join(output->work, "checkpoint", "");
    json_t *checkpoint = arguments->resume ? json_load_file(saved.text, 0, NULL) : NULL;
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
    path target = join(output->folder, name, ending(output));
    struct stat about;
    if (stat(target.text, &about) != 0)
        return HEPRECO_OK;
    bool is_input = is_file(task->session.extra_file, &about);
    for (int t = 0; t < HR_MAX_TABLES; t++)
        is_input |= is_file(task->condition_files[t], &about);
    for (int i = 0; i < task->arguments->n_inputs; i++) {
        path inside = join(task->arguments->inputs[i], name, ending(output));
        is_input |= is_file(task->arguments->inputs[i], &about) || is_file(inside.text, &about);
    }
    if (is_input || S_ISDIR(about.st_mode))
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s is %s: choose another folder for -o", target.text,
                       is_input ? "part of the input" : "a folder");
    return HEPRECO_OK;
}

static hepreco_status cannot_write(const hr_output *output, const char *name, hr_error *error)
{
    path target = join(output->folder, name, ending(output));
    return hr_file_error(error, "write", target.text);
}

static hepreco_status open_file(hr_output *output, const char *name, hr_output_file *file, hr_error *error)
{
    if (!output->is_in_memory)
        HR_TRY(check_target(output, name, error));
    path part = join(output->work, name, ".part");
    file->file = output->is_in_memory ? open_memstream(&file->bytes, &file->n_bytes) : fopen(part.text, "we");
    if (!file->file)
        return cannot_write(output, name, error);
    snprintf(file->name, sizeof file->name, "%s", name);
    output->n_files++;
    return HEPRECO_OK;
}

static bool write_header(const hr_output *output, const hr_output_file *file)
{
    return output->is_hdf5 || output->is_in_memory || fputs(file->header, file->file) >= 0;
}

/* A file's first rows fix its header. NULL after a failure. */
static FILE *file_for_rows(hr_output *output, const char *name, const char *header, bool has_rows, hr_error *error)
{
    hr_output_file *file = output->files;
    while (file < output->files + output->n_files && strcmp(file->name, name) != 0)
        file++;
    if (!file->file && open_file(output, name, file, error))
        return NULL;
    if (file->is_started && has_rows && strcmp(header, file->header) != 0) {
        hr_fail(error, HEPRECO_ERR_INPUT, "the inputs have different columns, so their %s cannot share a file", name);
        return NULL;
    }
    if (file->is_started)
        return file->file;
    free(file->header);
    file->is_started = has_rows;
    if (!(file->header = strdup(header)) || (has_rows && !write_header(output, file))) {
        cannot_write(output, name, error);
        return NULL;
    }
    return file->file;
}

hepreco_status hr_write_table(hr_output *output, const char *name, const hepreco_table *table, int event_position,
                              hr_error *error)
{
    if (!output->folder)
        return HEPRECO_OK;
    char *header = (output->is_hdf5 ? hr_spool_header : hr_csv_header)(table, event_position);
    if (!header)
        return hr_out_of_memory(error);
    FILE *file = file_for_rows(output, name, header, table->n_rows > 0, error);
    free(header);
    if (!file)
        return error->status;
    int threads = output->source->task->session.chain->threads;
    errno = (output->is_hdf5 ? hr_write_spool_rows : hr_write_csv_rows)(file, table, event_position, threads);
    return errno ? cannot_write(output, name, error) : HEPRECO_OK;
}

hepreco_status hr_write_bytes(hr_output *output, const char *name, const char *header, bool has_rows, const char *bytes,
                              size_t n, hr_error *error)
{
    FILE *file = file_for_rows(output, name, header, has_rows, error);
    if (!file)
        return error->status;
    return fwrite(bytes, 1, n, file) == n ? HEPRECO_OK : cannot_write(output, name, error);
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

static hepreco_status move(path part, path target, hr_error *error)
{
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
        else if (json_array_append_new(
                     json_object_get(checkpoint, "files"),
                     json_pack("[sIsb]", file->name, (json_int_t)about.st_size, file->header, file->is_started)))
            status = hr_out_of_memory(error);
    }
    status = status ? status : write_json(output, checkpoint, error);
    json_decref(checkpoint);
    HR_TRY(status);
    output->has_checkpoint = true;
    return move(join(output->work, "json", ".part"), join(output->work, "checkpoint", ""), error);
}

static void note_leftovers(const hr_output *output, const json_t *written)
{
    const hr_kind *kind = output->source->task->kind;
    for (int t = 0; t < kind->n_tables; t++)
        for (int is_hdf5 = 0; is_hdf5 < 2; is_hdf5++) {
            path old = join(output->folder, kind->tables[t].name, is_hdf5 ? ".h5" : ".csv");
            if ((is_hdf5 != output->is_hdf5 || !json_object_get(written, kind->tables[t].name)) &&
                access(old.text, F_OK) == 0)
                hr_note("%s is not from this run, and is left as it was", old.text);
        }
}

static path finished_part(const hr_output *output, const hr_output_file *file)
{
    return join(output->work, file->name, output->is_hdf5 ? ".h5.part" : ".part");
}

/* The record has no times and no counts yet, so that the same run always writes the same bytes. */
static hepreco_status convert_to_hdf5(const hr_output *output, const hr_output_file *file, hr_error *error)
{
    path spool = join(output->work, file->name, ".part"), part = finished_part(output, file);
    char *record = json_dumps(output->run, JSON_COMPACT);
    hepreco_status status =
        record ? hr_write_hdf5(part.text, spool.text, file->header, record, error) : hr_out_of_memory(error);
    free(record);
    HR_TRY(status);
    FILE *written = fopen(part.text, "r+e");
    status = written && make_last(written) ? HEPRECO_OK : cannot_write(output, file->name, error);
    if (written)
        fclose(written);
    return status;
}

static hepreco_status finish_files(const hr_output *output, hr_error *error)
{
    for (const hr_output_file *file = output->files; file < output->files + output->n_files; file++) {
        if ((!file->is_started && !write_header(output, file)) || !make_last(file->file))
            return cannot_write(output, file->name, error);
        if (output->is_hdf5)
            HR_TRY(convert_to_hdf5(output, file, error));
    }
    return HEPRECO_OK;
}

hepreco_status hr_finish_output(hr_output *output, json_t *summary, hr_error *error)
{
    hepreco_status status = finish_files(output, error);
    if (!status && output->folder && json_object_update(output->run, summary) != 0)
        status = hr_out_of_memory(error);
    json_decref(summary);
    if (status || !output->folder)
        return status;
    HR_TRY(write_json(output, output->run, error));

    /* A folder has a run.json only while its tables are all of one run. */
    path record = join(output->folder, "run", ".json");
    unlinkat(output->lock, "checkpoint", 0);
    unlink(record.text);
    output->has_checkpoint = false;
    for (const hr_output_file *file = output->files; file < output->files + output->n_files; file++)
        HR_TRY(move(finished_part(output, file), join(output->folder, file->name, ending(output)), error));
    for (const char *const *name = output->other_files; name && *name; name++) {
        path target = join(output->folder, *name, "");
        if (renameat(output->lock, *name, AT_FDCWD, target.text) != 0)
            return hr_file_error(error, "write", target.text);
    }
    note_leftovers(output, json_object_get(output->run, "rows"));
    return move(join(output->work, "json", ".part"), record, error);
}

void hr_close_output(hr_output *output, hepreco_status status)
{
    for (int i = 0; i < output->n_files; i++) {
        if (output->files[i].file)
            fclose(output->files[i].file);
        free(output->files[i].header);
        free(output->files[i].bytes);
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

#include "io/output.h"

#include "io/context.h"
#include "io/fingerprint.h"
#include "io/hdf5_files.h"
#include "io/record.h"
#include "io/save.h"
#include "io/spool.h"
#include "io/table_files.h"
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

static bool exists(const char *file)
{
    struct stat about;
    return lstat(file, &about) == 0;
}

static bool is_input(const hr_output *output, const char *file)
{
    const hr_chain_setup *setup = output->source->setup;
    const hepreco_request *request = setup->request;
    bool is_read =
        hr_reads_file(request, file) || hr_is_same_file(hr_flag_value(request, "conditions"), output->folder);
    for (int t = 0; t < HR_MAX_TABLES; t++)
        is_read |= hr_is_same_file(setup->condition_files[t], file);
    for (int i = 0; i < request->n_inputs; i++)
        is_read |= hr_is_same_file(request->inputs[i], output->folder);
    return is_read;
}

static bool is_earlier_file(const hr_output *output, const char *name)
{
    return hr_record_has_file(output->earlier, output->source->setup->tools, name);
}

/* A file that is there may be replaced or removed only if the earlier run wrote it, and this one does not read it. */
static hepreco_status check_file(const hr_output *output, const char *name, const char *suffix, hr_error *error)
{
    path target = join(output->folder, name, suffix);
    if (!exists(target.text))
        return HEPRECO_OK;
    const char *fault = hr_is_folder(target.text)       ? "a folder"
                        : is_input(output, target.text) ? "part of the input"
                        : is_earlier_file(output, name)
                            ? NULL
                            : "not from an earlier run of this command, and is left as it is";
    return fault ? hr_fail(error, HEPRECO_ERR_USAGE, "%s is %s: choose another folder for -o", target.text, fault)
                 : HEPRECO_OK;
}

/* A table in another form would be hidden by ours, or taken for it. */
static hepreco_status check_table(const hr_output *output, const char *name, hr_error *error)
{
    HR_TRY(check_file(output, name, ".csv", error));
    HR_TRY(check_file(output, name, ".csv.gz", error));
    return check_file(output, name, ".h5", error);
}

/* The names of the folder's files that the earlier run wrote. A copy that the user has packed or renamed is not one. */
static json_t *list_earlier_files(const hr_output *output)
{
    const json_t *listed = json_object_get(output->earlier, "files");
    if (listed)
        return json_deep_copy(listed);
    json_t *names = json_array();
    DIR *folder = opendir(output->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *suffix = strchr(entry->d_name, '.');
        if (suffix && hr_lists_word(".csv .h5 .bin", suffix) && is_earlier_file(output, entry->d_name))
            json_array_append_new(names, json_string(entry->d_name));
    }
    if (folder)
        closedir(folder);
    return names;
}

static hepreco_status check_earlier_run(hr_output *output, const char *command, hr_error *error)
{
    const hr_chain_setup *setup = output->source->setup;
    path record = join(output->folder, "run.json", "");
    if (!exists(record.text))
        return HEPRECO_OK;
    if (hr_read_record(record.text, &output->earlier, error))
        return hr_locate(error, "choose another folder for -o, since this one has a run.json that is not ours");
    const char *made_by = hr_text_in(output->earlier, "command"), *chain = hr_text_in(output->earlier, "chain");
    if (is_input(output, record.text))
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s is part of the input: choose another folder for -o", record.text);
    if (strcmp(made_by, "write") == 0 && strcmp(command, "write") != 0)
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "%s holds the tables of a hepreco_writer: choose another folder for -o", output->folder);
    if (strcmp(made_by, command) != 0 || strcmp(chain, setup->kind->name) != 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s holds the output of `hepreco %s%s`: choose another folder for -o",
                       output->folder, strcmp(made_by, "simulate") == 0 ? "simulate " : "", chain);
    if (!setup->request->n_inputs && json_array_size(json_object_get(output->earlier, "inputs")))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "no input is named, and simulated events do not replace the results in %s: name an input, or "
                       "choose another folder for -o",
                       output->folder);
    json_t *names = list_earlier_files(output);
    hepreco_status status = HEPRECO_OK;
    for (size_t i = 0; i < json_array_size(names) && !status; i++)
        if (json_is_string(json_array_get(names, i)))
            status = check_file(output, json_string_value(json_array_get(names, i)), "", error);
    json_decref(names);
    return status;
}

/* Most runs end before their first checkpoint, and need not read their files twice. */
static json_t *fingerprint(hr_output *output)
{
    if (!output->fingerprint)
        output->fingerprint = json_pack("[bo]", output->is_hdf5, hr_fingerprint_files(output->source->setup->request));
    return output->fingerprint;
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
    output->has_checkpoint = output->is_resumed = true;
    if (!json_equal(json_object_get(checkpoint, "run"), output->run) ||
        !json_equal(json_object_get(checkpoint, "fingerprint"), fingerprint(output)))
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
    const hepreco_request *request = source->setup->request;
    *output = (hr_output){.source = source,
                          .folder = request->output,
                          .is_hdf5 = strcmp(request->format, "hdf5") == 0,
                          .is_in_memory = true};
}

hepreco_status hr_open_output(hr_output *output, const hr_event_source *source, const char *command, json_t **progress,
                              hr_error *error)
{
    const hepreco_request *request = source->setup->request;
    *output = (hr_output){.source = source, .folder = request->output, .is_hdf5 = strcmp(request->format, "hdf5") == 0};
    if (!output->folder)
        return HEPRECO_OK;
    if (!(output->run = hr_describe_run(source->setup, command)))
        return hr_out_of_memory(error);
    if (output->folder[0])
        HR_TRY(check_earlier_run(output, command, error));
    HR_TRY(make_folders(output, error));
    path saved = join(output->work, "checkpoint", "");
    json_t *checkpoint = request->resume ? json_load_file(saved.text, 0, NULL) : NULL;
    if (!checkpoint) {
        empty_work(output);
        return HEPRECO_OK;
    }
    hepreco_status status = resume(output, checkpoint, progress, error);
    json_decref(checkpoint);
    return status;
}

static hepreco_status cannot_write(const hr_output *output, const char *name, hr_error *error)
{
    path target = join(output->folder, name, ending(output));
    return hr_file_error(error, "write", target.text);
}

static hepreco_status open_file(hr_output *output, const char *name, hr_output_file *file, hr_error *error)
{
    if (!output->is_in_memory)
        HR_TRY(check_table(output, name, error));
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
    int threads = output->source->setup->chain->threads;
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

hepreco_status hr_add_event(hr_output *output, int64_t number, hr_event_mark mark, hr_error *error)
{
    HR_TRY(hr_frame_add_columns(&output->events, hr_event_list.columns, hr_event_list.n_columns, error));
    HR_TRY(hr_frame_begin_event(&output->events, number, error));
    return HR_FRAME_ROW(&output->events, error, mark);
}

hepreco_status hr_write_events(hr_output *output, hr_error *error)
{
    hr_frame *events = &output->events;
    HR_TRY(hr_frame_add_columns(events, hr_event_list.columns, hr_event_list.n_columns, error));
    events->table.columns[0].labels = hr_event_list.labels;
    HR_TRY(hr_write_table(output, hr_event_list.name, &events->table, 0, error));
    hr_frame_clear(events);
    return HEPRECO_OK;
}

bool hr_has_table(const hr_output *output, const char *name)
{
    for (int i = 0; i < output->n_files; i++)
        if (strcmp(output->files[i].name, name) == 0)
            return true;
    return false;
}

static bool make_last(FILE *file) { return fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL); }

/* Writes a file in the hidden folder. */
static hepreco_status write_json(const hr_output *output, const char *name, const json_t *object, hr_error *error)
{
    if (!object)
        return hr_out_of_memory(error);
    path part = join(output->work, name, "");
    FILE *file = fopen(part.text, "we");
    bool is_whole = file && json_dumpf(object, file, JSON_INDENT(2)) == 0 && fputc('\n', file) >= 0 && make_last(file);
    if (file && fclose(file) != 0)
        is_whole = false;
    return is_whole ? HEPRECO_OK : hr_file_error(error, "write in", output->folder);
}

hepreco_status hr_write_conditions(hr_output *output, hr_error *error)
{
    const hr_chain_setup *setup = output->source->setup;
    if (!output->folder)
        return HEPRECO_OK;
    for (int i = 0; i < setup->kind->n_conditions; i++) {
        const hr_schema *schema = &setup->kind->conditions[i];
        hr_conditions_view view;
        if (setup->chain->conditions[i].rows.first_row &&
            hr_lists_word(setup->tools->dumped_conditions, schema->name) && !hr_has_table(output, schema->name))
            HR_TRY(hr_write_table(output, schema->name, hr_view_conditions(&view, setup->chain, i), -1, error));
    }
    if (!setup->overlay)
        return HEPRECO_OK;
    output->has_overlay = true;
    HR_TRY(check_file(output, HR_OVERLAY_FILE, "", error));
    return write_json(output, HR_OVERLAY_FILE, setup->overlay, error);
}

static hepreco_status move(path part, path target, hr_error *error)
{
    return rename(part.text, target.text) == 0 ? HEPRECO_OK : hr_file_error(error, "write", target.text);
}

hepreco_status hr_write_checkpoint(hr_output *output, json_t *progress, hr_error *error)
{
    json_t *checkpoint = json_pack("{sO sO so s[]}", "run", output->run, "fingerprint", fingerprint(output), "progress",
                                   progress, "files");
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
    status = status ? status : write_json(output, "json.part", checkpoint, error);
    json_decref(checkpoint);
    HR_TRY(status);
    output->has_checkpoint = true;
    return move(join(output->work, "json", ".part"), join(output->work, "checkpoint", ""), error);
}

static bool lists(const json_t *names, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_equal(json_array_get(names, i), name))
            return true;
    return false;
}

/* No reader, ours or another, can then take an earlier run's table for this one's. */
static hepreco_status remove_leftovers(const hr_output *output, hr_error *error)
{
    json_t *names = list_earlier_files(output), *name;
    char removed[HR_MESSAGE_BYTES] = "";
    hepreco_status status = HEPRECO_OK;
    size_t i;
    json_array_foreach (names, i, name) {
        const char *file = json_string_value(name);
        if (!file || strchr(file, '/') || lists(json_object_get(output->run, "files"), name))
            continue;
        path old = join(output->folder, file, "");
        if (unlink(old.text) == 0)
            snprintf(removed + strlen(removed), sizeof removed - strlen(removed), "%s%s", removed[0] ? ", " : "", file);
        else if (errno != ENOENT)
            status = hr_file_error(error, "remove", old.text);
    }
    json_decref(names);
    if (removed[0])
        hr_tell(output->source->setup->request, HEPRECO_NOTE, "%s: removed the earlier run's %s", output->folder,
                removed);
    return status;
}

/* Completes the record with the files, and checks once more that they may be put in place. */
static hepreco_status list_files(hr_output *output, hr_error *error)
{
    json_t *names = json_array(), *later = json_copy(output->source->setup->contexts);
    json_array_remove(later, 0);
    bool failed = !later || (json_array_size(later) && json_object_set(output->run, "later_contexts", later) != 0);
    json_decref(later);
    if (json_object_set_new(output->run, "files", names) != 0 || failed)
        return hr_out_of_memory(error);
    for (const hr_output_file *file = output->files; file < output->files + output->n_files; file++) {
        HR_TRY(check_table(output, file->name, error));
        failed |= json_array_append_new(names, json_sprintf("%s%s", file->name, ending(output))) != 0;
    }
    for (const char *const *name = output->other_files; name && *name; name++) {
        HR_TRY(check_file(output, *name, "", error));
        HR_TRY(check_file(output, *name, ".gz", error));
        failed |= json_array_append_new(names, json_string(*name)) != 0;
    }
    if (output->has_overlay)
        failed |= json_array_append_new(names, json_string(HR_OVERLAY_FILE)) != 0;
    return failed ? hr_out_of_memory(error) : HEPRECO_OK;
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
    hepreco_status status = output->folder ? list_files(output, error) : HEPRECO_OK;
    status = status ? status : finish_files(output, error);
    if (!status && output->folder && json_object_update(output->run, summary) != 0)
        status = hr_out_of_memory(error);
    json_decref(summary);
    if (status || !output->folder)
        return status;
    HR_TRY(write_json(output, "json.part", output->run, error));

    /* A folder has a run.json only while its tables are all of one run. */
    path record = join(output->folder, "run", ".json");
    HR_TRY(remove_leftovers(output, error));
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
    if (output->has_overlay)
        HR_TRY(move(join(output->work, HR_OVERLAY_FILE, ""), join(output->folder, HR_OVERLAY_FILE, ""), error));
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
    if (output->is_open && (!output->has_checkpoint || (status == HEPRECO_ERR_INPUT && !output->is_resumed))) {
        empty_work(output);
        rmdir(output->work);
    }
    if (output->is_open)
        close(output->lock);
    if (status && output->made_folder)
        rmdir(output->folder);
    json_decref(output->run);
    json_decref(output->fingerprint);
    json_decref(output->earlier);
    hr_frame_free(&output->events);
}

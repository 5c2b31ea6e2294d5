#include "io/output.h"

#include "io/fingerprint.h"
#include "io/hdf5_files.h"
#include "io/record.h"
#include "io/save.h"
#include "io/spool.h"
#include "io/table_files.h"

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

static bool exists(const char *file)
{
    struct stat about;
    return lstat(file, &about) == 0;
}

static bool is_input(const hr_output *output, const char *file)
{
    const hr_chain_setup *setup = output->source->setup;
    const hepreco_request *request = setup->request;
    bool is_read = hr_reads_file(request, file) || hr_is_input(request, output->folder);
    for (int t = 0; t < HR_MAX_TABLES; t++)
        is_read |= hr_is_same_file(setup->condition_files[t], file);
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
    for (int format = 0; format < HR_N_FORMATS; format++)
        HR_TRY(check_file(output, name, hr_format_endings[format], error));
    return check_file(output, name, ".csv.gz", error);
}

/* The names of the folder's files that the earlier run wrote. A copy that the user has packed or renamed is not one. */
static json_t *list_earlier_files(const hr_output *output)
{
    const json_t *listed = json_object_get(output->earlier, "files");
    if (listed)
        return json_deep_copy(listed);
    json_t *names = hr_list_folder(output->folder, "*([!.]).@(csv|h5|bin)");
    for (size_t i = json_array_size(names); i-- > 0;)
        if (!is_earlier_file(output, json_string_value(json_array_get(names, i))))
            json_array_remove(names, i);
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
    const char *made_by = hr_json_string(output->earlier, "command"), *chain = hr_json_string(output->earlier, "chain");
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
    const hepreco_request *request = output->source->setup->request;
    if (!output->fingerprint)
        output->fingerprint = json_pack("[io]", request->format, hr_fingerprint_files(request));
    return output->fingerprint;
}

static hepreco_status make_folders(hr_output *output, hr_error *error)
{
    char parent[PATH_MAX];
    if (!output->folder[0] || !output->work[0])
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

/* A finished run's last checkpoint lists the moves that put its files in place, so that the next run can end them after
 * a kill. The record comes last: a folder has one only while its tables are all of one run. */
static hepreco_status move_into_place(const hr_output *output, const json_t *moves, hr_error *error)
{
    if (exists(join(output->work, "run.json", "").text))
        unlink(join(output->folder, "run.json", "").text);
    const char *part;
    json_t *name;
    json_object_foreach ((json_t *)moves, part, name) {
        if (!json_is_string(name) || strchr(json_string_value(name), '/') || strchr(part, '/'))
            continue;
        path from = join(output->work, part, ""), to = join(output->folder, json_string_value(name), "");
        if (exists(from.text) && rename(from.text, to.text) != 0)
            return hr_file_error(error, "write", to.text);
    }
    unlinkat(output->lock, "checkpoint", 0);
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
    HR_TRY(hr_adopt_ends(&output->files, json_object_get(checkpoint, "files"), true, error));
    *progress = json_incref(json_object_get(checkpoint, "progress"));
    return HEPRECO_OK;
}

static bool dump_json(FILE *file, const void *object)
{
    return json_dumpf(object, file, JSON_INDENT(2)) == 0 && fputc('\n', file) >= 0;
}

/* Writes a file in the hidden folder, whole or not at all. */
static hepreco_status write_json(const hr_output *output, const char *name, const json_t *object, hr_error *error)
{
    return object ? hr_save_file(join(output->work, name, "").text, "", NULL, dump_json, object, error)
                  : hr_out_of_memory(error);
}

static hepreco_status save_checkpoint(void *context, json_t *checkpoint, hr_error *error)
{
    hr_output *output = context;
    if (json_object_set(checkpoint, "run", output->run) ||
        json_object_set(checkpoint, "fingerprint", fingerprint(output)))
        return hr_out_of_memory(error);
    HR_TRY(write_json(output, "checkpoint", checkpoint, error));
    output->has_checkpoint = true;
    return HEPRECO_OK;
}

/* Three batches are under way, and their text is larger than they are. */
static int64_t batch_bytes(const hr_chain_setup *setup, int64_t wanted)
{
    enum { LEAST_BYTES = 64 << 20, BATCHES_IN_MEMORY = 64 };
    int64_t most = (int64_t)(hr_memory_limit(setup->chain) / BATCHES_IN_MEMORY) + 1;
    wanted = wanted > LEAST_BYTES ? wanted : LEAST_BYTES;
    return wanted < most ? wanted : most;
}

void hr_join_output(hr_output *output, const hr_event_source *source)
{
    const hr_chain_setup *setup = source->setup;
    const hepreco_request *request = setup->request;
    *output = (hr_output){.source = source, .folder = request->output, .rows = json_object()};
    if (!output->folder)
        return;
    if (snprintf(output->work, PATH_MAX, "%s/.unfinished", output->folder) >= PATH_MAX)
        output->work[0] = '\0';
    output->files = (hr_output_files){.layout = request->format == HR_CSV ? &hr_csv_layout : &hr_spool_layout,
                                      .work = output->work,
                                      .folder = output->folder,
                                      .ending = hr_format_endings[request->format],
                                      .threads = hr_reading_threads(setup->chain),
                                      .most_batch_bytes = batch_bytes(setup, 0),
                                      .save = save_checkpoint,
                                      .context = output};
    hr_open_output_files(&output->files);
}

static hepreco_status open_folder(hr_output *output, const char *command, json_t *checkpoint, json_t **progress,
                                  hr_error *error)
{
    const json_t *moves = json_object_get(checkpoint, "moves");
    if (moves) {
        HR_TRY(make_folders(output, error));
        output->has_checkpoint = true;
        HR_TRY(move_into_place(output, moves, error));
        output->has_checkpoint = false;
    }
    if (output->folder[0])
        HR_TRY(check_earlier_run(output, command, error));
    if (!moves)
        HR_TRY(make_folders(output, error));
    if (checkpoint && !moves && output->source->setup->request->resume)
        return resume(output, checkpoint, progress, error);
    unlinkat(output->lock, "checkpoint", 0); /* before the files that it describes */
    empty_work(output);
    return HEPRECO_OK;
}

hepreco_status hr_open_output(hr_output *output, const hr_event_source *source, const char *command, json_t **progress,
                              hr_error *error)
{
    hr_join_output(output, source);
    if (!output->folder)
        return HEPRECO_OK;
    /* A chunk's results should fit in the batches, or the cores stand idle while they are written. */
    enum { THREAD_BYTES = 16 << 20 };
    if (strcmp(command, "reconstruct") == 0 && !output->files.layout->format)
        output->files.most_batch_bytes = batch_bytes(source->setup, (int64_t)THREAD_BYTES * output->files.threads);
    if (!(output->run = hr_describe_run(source->setup, command)))
        return hr_out_of_memory(error);
    json_t *checkpoint = json_load_file(join(output->work, "checkpoint", "").text, 0, NULL);
    hepreco_status status = open_folder(output, command, checkpoint, progress, error);
    json_decref(checkpoint);
    return status;
}

hepreco_status hr_write_table(hr_output *output, const char *name, const hepreco_table *table, hr_error *error)
{
    const hr_kind *kind = output->source->setup->kind;
    int stage = hr_find_schema(kind->tables, kind->n_tables, name);
    bool has_events = hr_find_schema(kind->conditions, kind->n_conditions, name) < 0;
    if (has_events && strcmp(name, hr_event_list.name) != 0 && !hr_json_add(output->rows, name, table->n_rows))
        return hr_out_of_memory(error);
    bool is_new = !hr_has_output_file(&output->files, name);
    if (!output->folder || (!has_events && !is_new))
        return HEPRECO_OK;
    if (output->is_open && is_new)
        HR_TRY(check_table(output, name, error));
    int event_position = !has_events ? -1 : stage < 0 ? 0 : kind->tables[stage].event_position;
    return hr_hold_table(&output->files, name, table, event_position, error);
}

hepreco_status hr_write_events(hr_output *output, const hepreco_table *table, const hr_chunk *chunk, hr_error *error)
{
    hr_frame list = {0};
    hepreco_status status = hr_frame_add_columns(&list, hr_event_list.columns, hr_event_list.n_columns, error);
    for (int64_t event = 0; event < table->n_events && !status; event++) {
        hr_error why;
        hr_event_mark mark = chunk                                      ? hr_mark_of(output->source, chunk, event, &why)
                             : hepreco_table_event_status(table, event) ? HR_EVENT_REFUSED
                                                                        : HR_EVENT_DONE;
        status = hr_frame_begin_event(&list, hepreco_table_event_number(table, event), error);
        status = status ? status : HR_FRAME_ROW(&list, error, mark);
    }
    if (!status) {
        list.table.columns[0].labels = hr_event_list.labels;
        status = hr_write_table(output, hr_event_list.name, &list.table, error);
    }
    hr_frame_free(&list);
    return status;
}

hepreco_status hr_write_conditions(hr_output *output, hr_error *error)
{
    const hr_chain_setup *setup = output->source->setup;
    if (!output->folder)
        return HEPRECO_OK;
    for (int i = 0; i < setup->kind->n_conditions; i++) {
        const char *name = setup->kind->conditions[i].name;
        if (!setup->chain->conditions[i].rows.first_row || !hr_lists_word(setup->tools->dumped_conditions, name))
            continue;
        hr_frame copy = {0};
        bool failed =
            hr_copy_conditions(&copy, setup->chain, i, error) || hr_write_table(output, name, &copy.table, error);
        hr_frame_free(&copy);
        if (failed)
            return error->status;
    }
    if (!setup->overlay)
        return HEPRECO_OK;
    static const char *const overlay[] = {HR_OVERLAY_FILE, NULL};
    output->other_files = overlay;
    HR_TRY(check_file(output, HR_OVERLAY_FILE, "", error));
    return write_json(output, HR_OVERLAY_FILE, setup->overlay, error);
}

hepreco_status hr_send_output(hr_output *output, json_t *progress, hr_error *error)
{
    json_t *checkpoint = progress ? json_pack("{so}", "progress", json_deep_copy(progress)) : NULL;
    json_decref(progress);
    if (progress && !checkpoint)
        return hr_out_of_memory(error);
    return output->folder ? hr_send_tables(&output->files, checkpoint, error) : HEPRECO_OK;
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

/* Completes the record with the files, and checks once more that they may be put in place. Those that are whole already
 * get their moves. */
static hepreco_status list_files(hr_output *output, json_t *moves, hr_error *error)
{
    json_t *names = json_array(), *later = json_copy(output->source->setup->contexts);
    json_array_remove(later, 0);
    bool failed = !later || (json_array_size(later) && json_object_set(output->run, "later_contexts", later) != 0);
    json_decref(later);
    if (json_object_set_new(output->run, "files", names) != 0 || failed)
        return hr_out_of_memory(error);
    for (const hr_output_file *file = output->files.at; file < output->files.at + output->files.n; file++) {
        HR_TRY(check_table(output, file->name, error));
        failed |= json_array_append_new(names, json_sprintf("%s%s", file->name, output->files.ending)) != 0;
    }
    for (const char *const *name = output->other_files; name && *name; name++) {
        HR_TRY(check_file(output, *name, "", error));
        HR_TRY(check_file(output, *name, ".gz", error));
        failed |=
            json_array_append_new(names, json_string(*name)) || json_object_set_new(moves, *name, json_string(*name));
    }
    return failed ? hr_out_of_memory(error) : HEPRECO_OK;
}

/* Leaves the whole file in the hidden folder: as NAME.part or, if it `is_copied`, as NAME.copy. */
static hepreco_status convert_spool(const hr_output *output, const hr_output_file *spool, const char *record,
                                    bool *is_copied, hr_error *error)
{
    const hepreco_request *request = output->source->setup->request;
    path name = join(output->work, spool->name, ".copy");
    bool is_hdf5 = request->format == HR_HDF5;
    *is_copied = true;
    if (!is_hdf5)
        HR_TRY(hr_write_supplied(request->formats, hr_format_names[request->format], name.text, spool, record, error));
    int copy = open(name.text, O_RDWR | O_CREAT | O_CLOEXEC | (is_hdf5 ? O_TRUNC : 0), 0666);
    hepreco_status status = copy >= 0 && is_hdf5 ? hr_write_hdf5(spool, copy, is_copied, record, error) : HEPRECO_OK;
    if (!status && (copy < 0 || hr_sync_file(*is_copied ? copy : spool->data)))
        status = hr_fail(error, HEPRECO_ERR_SYSTEM, "%s", strerror(errno));
    if (copy >= 0)
        close(copy);
    return status;
}

static hepreco_status finish_file(const hr_output *output, const hr_output_file *file, const char *record,
                                  json_t *moves, hr_error *error)
{
    const hr_output_files *files = &output->files;
    bool is_copied = false;
    if (files->layout == &hr_csv_layout) {
        int failure = hr_write_at(file->data, file->header, strlen(file->header), 0);
        HR_TRY(hr_check_written(files, file, failure ? failure : hr_sync_file(file->data), error));
    } else if (convert_spool(output, file, record, &is_copied, error)) {
        return hr_locate(error, "cannot write %s", join(output->folder, file->name, files->ending).text);
    }
    char part[sizeof file->name + sizeof ".part"];
    snprintf(part, sizeof part, "%s%s", file->name, is_copied ? ".copy" : ".part");
    return json_object_set_new(moves, part, json_sprintf("%s%s", file->name, files->ending)) ? hr_out_of_memory(error)
                                                                                             : HEPRECO_OK;
}

/* The record that the files hold has no times and no counts, so that the same run always writes the same bytes. */
static hepreco_status finish_files(hr_output *output, json_t *moves, hr_error *error)
{
    HR_TRY(hr_send_output(output, NULL, error));
    HR_TRY(hr_wait_for_tables(&output->files, error));
    HR_TRY(list_files(output, moves, error));
    char *record = json_dumps(output->run, JSON_COMPACT);
    hepreco_status status = record ? HEPRECO_OK : hr_out_of_memory(error);
    for (int i = 0; i < output->files.n && !status; i++)
        status = finish_file(output, &output->files.at[i], record, moves, error);
    free(record);
    return status;
}

static hepreco_status finish(hr_output *output, json_t *summary, json_t *checkpoint, hr_error *error)
{
    json_t *moves = json_object_get(checkpoint, "moves");
    HR_TRY(finish_files(output, moves, error));
    if (json_object_update(output->run, summary) || json_object_set_new(moves, "run.json", json_string("run.json")))
        return hr_out_of_memory(error);
    HR_TRY(write_json(output, "run.json", output->run, error));
    HR_TRY(remove_leftovers(output, error));
    HR_TRY(write_json(output, "checkpoint", checkpoint, error));
    output->has_checkpoint = true;
    HR_TRY(move_into_place(output, moves, error));
    output->has_checkpoint = false;
    return HEPRECO_OK;
}

hepreco_status hr_finish_output(hr_output *output, json_t *summary, hr_error *error)
{
    json_t *checkpoint = json_pack("{s{}}", "moves");
    hepreco_status status = output->folder ? finish(output, summary, checkpoint, error) : HEPRECO_OK;
    json_decref(checkpoint);
    json_decref(summary);
    return status;
}

void hr_close_output(hr_output *output, hepreco_status status)
{
    hr_close_output_files(&output->files);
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
    json_decref(output->rows);
}

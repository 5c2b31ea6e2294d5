#include "io/record.h"

#include "core/json_file.h"
#include "io/hdf5_files.h"
#include "io/table_files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_FORMAT = 1 };

/* Only the folder is resolved: the name of a link may say what the file is. JSON is UTF-8, which a name need not be. */
json_t *hr_path_as_json(const char *path)
{
    char folder[PATH_MAX], whole[2 * PATH_MAX];
    bool is_whole = path[0] == '/' || strcmp(path, "-") == 0 || !realpath(".", folder);
    snprintf(whole, sizeof whole, "%s%s%s", is_whole ? "" : folder, is_whole ? "" : "/", path);
    json_t *string = json_string(whole);
    return string ? string : json_string("(not UTF-8)");
}

static json_t *describe_flags(const hr_chain_setup *setup)
{
    const hepreco_request *request = setup->request;
    const char *dump = setup->chain->common.dump;
    json_t *flags = json_pack("{ss* ss* sb sb}", "stop_after", setup->stop_after, "dump", dump[0] ? dump : NULL,
                              "renumber", request->renumber, "raw", request->raw);
    for (const hr_flag *flag = setup->tools->flags; flag && flag->shown.name; flag++)
        if (flag->role == HR_INPUT_FLAG && hr_flag_value(request, flag->shown.name))
            json_object_set_new(flags, flag->shown.name, hr_path_as_json(hr_flag_value(request, flag->shown.name)));
    if (request->events >= 0)
        json_object_set_new(flags, "events", json_integer((json_int_t)request->events));
    if (setup->simulator)
        json_object_set_new(flags, "seed", json_integer((json_int_t)request->seed));
    return flags;
}

/* NULL if there are none. They are for people to read: nothing loads a plug-in that a file names. */
static json_t *list_plugins(const hepreco_request *request)
{
    json_t *paths = hr_flag_value(request, "plugin") ? json_array() : NULL;
    for (int i = 0; i < request->flags.n; i++)
        if (strcmp(request->flags.at[i].key, "plugin") == 0)
            json_array_append_new(paths, hr_path_as_json(request->flags.at[i].value));
    return paths;
}

json_t *hr_describe_run(const hr_chain_setup *setup, const char *command)
{
    json_t *inputs = json_array();
    for (int i = 0; i < setup->request->n_inputs; i++)
        json_array_append_new(inputs, hr_path_as_json(setup->request->inputs[i]));
    json_t *record = json_pack("{ss si ss ss so so so*}", "hepreco", hepreco_version(), "format", RECORD_FORMAT,
                               "command", command, "chain", setup->kind->name, "inputs", inputs, "flags",
                               describe_flags(setup), "plugins", list_plugins(setup->request));
    if (json_object_update(record, json_array_get(setup->contexts, 0)) == 0)
        return record;
    json_decref(record);
    return NULL;
}

const json_t *hr_context_in(const json_t *record, int64_t input)
{
    const json_t *context = record, *later;
    size_t i;
    json_array_foreach (json_object_get(record, "later_contexts"), i, later)
        if (hr_json_count(later, "from_input") <= input)
            context = later;
    return context;
}

static hepreco_status check_record(json_t *record, const char *path, hr_error *error)
{
    int format;
    if (json_unpack_ex(record, NULL, JSON_VALIDATE_ONLY, "{si ss ss ss ss s[] s{} s{}}", "format", "command", "chain",
                       "detector", "preset", "inputs", "options", "flags") != 0 ||
        json_unpack(record, "{si}", "format", &format) != 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is not the record of a run, as run.json is", path);
    if (format > RECORD_FORMAT)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has format %d, which needs a later hepreco", path, format);
    return HEPRECO_OK;
}

/* With `may_be_foreign`, JSON that does not claim to be ours is no record and no failure. */
static hepreco_status load_record(const char *path, bool may_be_foreign, json_t **record, hr_error *error)
{
    char *text = hr_read_hdf5_record(path);
    *record = NULL;
    hepreco_status status =
        text ? hr_parse_json(path, text, strlen(text), record, error) : hr_load_json(path, record, error);
    free(text);
    HR_TRY(status);
    bool is_foreign = may_be_foreign && !json_object_get(*record, "hepreco");
    status = is_foreign ? HEPRECO_OK : check_record(*record, path, error);
    if (status || is_foreign) {
        json_decref(*record);
        *record = NULL;
    }
    return status;
}

hepreco_status hr_read_record(const char *path, json_t **record, hr_error *error)
{
    return load_record(path, false, record, error);
}

/* The records of 0.1.0 have no list of files, which follows from what they say. */
static bool implies_file(const json_t *record, const hr_chain_tools *tools, const char *name)
{
    const json_t *flags = json_object_get(record, "flags"), *count;
    bool is_simulation = strcmp(hr_json_string(record, "command"), "simulate") == 0,
         found = hr_is_same_table(name, hr_event_list.name);
    const char *table;
    json_object_foreach (json_object_get(record, "rows"), table, count)
        found |= hr_is_same_table(name, table);
    if (!tools)
        return found;
    if (is_simulation && tools->native_format && json_is_true(json_object_get(flags, "raw"))) {
        for (const char *const *file = tools->native_format->files; *file; file++)
            found |= strcmp(name, *file) == 0;
    } else if (is_simulation || json_object_get(flags, "dump") || json_object_get(flags, "stop_after")) {
        for (int i = 0; i < tools->kind->n_conditions; i++)
            found |= hr_is_same_table(name, tools->kind->conditions[i].name);
    }
    return found;
}

bool hr_record_has_file(const json_t *record, const hr_chain_tools *tools, const char *name)
{
    const json_t *files = json_object_get(record, "files"), *file;
    size_t i;
    json_array_foreach (files, i, file)
        if (json_is_string(file) && hr_is_same_table(name, json_string_value(file)))
            return true;
    return record && !files && implies_file(record, tools, name);
}

hepreco_status hr_find_record(const char *path, const hr_chain_tools *tools, json_t **record, hr_error *error)
{
    char folder[PATH_MAX], file[PATH_MAX + sizeof "/run.json"];
    *record = NULL;
    if (!hr_is_plain_file(path) && !hr_is_folder(path))
        return HEPRECO_OK;
    hr_folder_of(folder, path);
    snprintf(file, sizeof file, "%s/run.json", folder);
    if (hr_is_plain_file(file))
        HR_TRY(load_record(file, true, record, error));
    if (hr_is_folder(path) || hr_record_has_file(*record, tools, basename(path)))
        return HEPRECO_OK;
    json_decref(*record);
    *record = NULL;
    char *own = hr_read_hdf5_record(path);
    bool has_own = own;
    free(own);
    return has_own ? load_record(path, true, record, error) : HEPRECO_OK;
}

hepreco_status hr_find_run_record(const char *path, json_t **record, hr_error *error)
{
    HR_TRY(hr_find_record(path, NULL, record, error));
    if (strcmp(hr_json_string(*record, "command"), "reconstruct") != 0) {
        json_decref(*record);
        *record = NULL;
    }
    return HEPRECO_OK;
}

uint32_t hr_find_leftovers(const hr_chain_setup *setup, const char *folder)
{
    const json_t *record = setup->input_record;
    const hr_kind *kind = setup->kind;
    uint32_t leftovers = 0;
    for (int t = 0; record && t < kind->n_tables; t++) {
        char path[PATH_MAX];
        if (hr_record_has_file(record, NULL, kind->tables[t].name) ||
            !hr_find_table(path, folder, kind->tables[t].name))
            continue;
        bool is_input = false;
        const json_t *input;
        size_t i;
        json_array_foreach (json_object_get(record, "inputs"), i, input)
            is_input |=
                hr_is_same_file(json_string_value(input), path) || hr_is_same_file(json_string_value(input), folder);
        leftovers |= is_input ? 0 : HR_BIT(t);
    }
    return leftovers;
}

static bool adopt_flags(hepreco_request *request, json_t *flags)
{
    struct {
        const char *stop_after, *dump;
        double events, seed;
        int renumber, raw;
    } old = {.events = -1, .seed = 1};
    if (json_unpack(flags, "{s?s s?s s?b s?b s?F s?F}", "stop_after", &old.stop_after, "dump", &old.dump, "renumber",
                    &old.renumber, "raw", &old.raw, "events", &old.events, "seed", &old.seed) != 0 ||
        old.events > HR_MOST_EVENTS || old.seed < 0 || old.seed > HR_GREATEST_SEED)
        return false;
    for (const hr_flag *flag = request->tools->flags; flag && flag->shown.name; flag++) {
        const json_t *path = flag->role == HR_INPUT_FLAG ? json_object_get(flags, flag->shown.name) : NULL;
        if (path && !hr_offer_setting(&request->flags,
                                      (hr_setting){flag->shown.name, json_string_value(path), .is_input = true}))
            return false;
    }
    request->stop_after = request->stop_after ? request->stop_after : old.stop_after;
    request->events = request->events >= 0 ? request->events : old.events;
    request->seed = request->seed >= 0 ? request->seed : old.seed;
    request->renumber |= old.renumber != 0;
    request->raw |= old.raw != 0;
    return !old.dump || hr_offer_setting(&request->settings, (hr_setting){.key = "dump", .value = old.dump});
}

static bool adopt_inputs(hepreco_request *request, const json_t *inputs)
{
    if (request->n_inputs)
        return true;
    request->n_inputs = (int)json_array_size(inputs);
    request->inputs = request->recorded_inputs = (char **)calloc((size_t)request->n_inputs + 1, sizeof(char *));
    for (int i = 0; request->inputs && i < request->n_inputs; i++)
        if (!(request->inputs[i] = (char *)json_string_value(json_array_get(inputs, (size_t)i))))
            return false;
    return request->inputs;
}

/* The chain's own options are taken for each input, with its context. */
hepreco_status hr_repeat_record(hepreco_request *request, json_t *record, const char *name, const char *command,
                                hr_error *error)
{
    const hr_kind *kind = request->tools->kind;
    const char *made_by = hr_json_string(record, "command"), *chain = hr_json_string(record, "chain"), *key;
    request->record = json_incref(record);
    request->repeat = name;
    if (strcmp(made_by, command) != 0 || strcmp(chain, kind->name) != 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s is the record of `hepreco %s%s`", name,
                       strcmp(made_by, "simulate") == 0 ? "simulate " : "", chain);
    bool is_sound = adopt_flags(request, json_object_get(record, "flags")) &&
                    adopt_inputs(request, json_object_get(record, "inputs"));
    json_t *value;
    json_object_foreach (json_object_get(record, "options"), key, value)
        if (!hr_find_option(kind->options, key) && !hr_find_option(hr_common_options, key))
            is_sound &=
                hr_offer_setting(&request->settings, (hr_setting){.key = key, .value = json_string_value(value)});
    return is_sound ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_INPUT, "%s is damaged", name);
}

void hr_forget_record(hepreco_request *request)
{
    json_decref(request->record);
    free((void *)request->recorded_inputs);
    request->record = NULL;
    request->recorded_inputs = NULL;
}

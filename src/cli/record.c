#include "cli/record.h"

#include "chain/detectors.h"
#include "cli/messages.h"
#include "core/json_file.h"
#include "io/hdf5_files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_FORMAT = 1 };

/* JSON is UTF-8, which a file's name need not be. */
static json_t *as_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    return string ? string : json_string("(not UTF-8)");
}

/* Only the folder is resolved: the name of a link may say what the file is. */
static json_t *as_path(const char *path)
{
    char folder[PATH_MAX], whole[2 * PATH_MAX];
    if (path[0] == '/' || strcmp(path, "-") == 0 || !realpath(".", folder))
        return as_text(path);
    snprintf(whole, sizeof whole, "%s/%s", folder, path);
    return as_text(whole);
}

static json_t *value_of(const hr_option *option, const void *settings)
{
    const void *value = (const char *)settings + option->offset;
    switch (option->type) {
    case HR_FLAG:
        return json_boolean(*(const bool *)value);
    case HR_INT:
        return json_integer(*(const int32_t *)value);
    case HR_FLOAT:
        return json_real(*(const float *)value);
    case HR_DOUBLE:
        return json_real(*(const double *)value);
    case HR_BYTES:
        return json_integer((json_int_t)(*(const size_t *)value));
    case HR_CHOICE: {
        const char *name = option->unit;
        for (int32_t i = 0; i < *(const int32_t *)value; i++)
            name += strcspn(name, "|") + 1;
        return json_stringn(name, strcspn(name, "|"));
    }
    case HR_TEXT:
        return as_text(*(const char *const *)value);
    default:
        return json_null();
    }
}

static json_t *all_settings(const hr_option *options, const void *settings)
{
    json_t *values = json_object();
    for (; options && options->key; options++)
        json_object_set_new(values, options->key, value_of(options, settings));
    return values;
}

/* The options that only choose where the work is done are left out, since they change no byte. */
static json_t *chosen_options(const hr_task *task)
{
    const hr_arguments *arguments = task->arguments;
    const char *dump = task->session.chain->common.dump;
    json_t *options = json_object();
    for (int i = 0; i < arguments->n_settings; i++) {
        const char *key = arguments->settings[i].key;
        if (!hr_find_option(hr_common_options, key) || strcmp(key, "algebra") == 0)
            json_object_set_new(options, key, as_text(arguments->settings[i].value));
    }
    const char *files[][2] = {
        {"modules", arguments->modules}, {"vertices", arguments->vertices}, {"conditions", arguments->conditions}};
    json_t *flags = json_pack("{ss* ss* sb sb}", "stop_after", task->session.stop_after, "dump", dump[0] ? dump : NULL,
                              "renumber", arguments->renumber, "raw", arguments->raw);
    for (int i = 0; i < HR_COUNT(files); i++)
        if (files[i][1])
            json_object_set_new(flags, files[i][0], as_path(files[i][1]));
    if (arguments->events >= 0)
        json_object_set_new(flags, "events", json_integer((json_int_t)arguments->events));
    if (task->simulator)
        json_object_set_new(flags, "seed", json_integer((json_int_t)arguments->seed));
    return json_pack("{so so}", "options", options, "flags", flags);
}

json_t *hr_describe_run(const hr_task *task, const char *command)
{
    const hepreco_chain *chain = task->session.chain;
    const char *detector = chain->common.detector;
    json_t *inputs = json_array();
    for (int i = 0; i < task->arguments->n_inputs; i++)
        json_array_append_new(inputs, as_path(task->arguments->inputs[i]));
    json_t *record = json_pack("{ss si ss ss so so so}", "hepreco", hepreco_version(), "format", RECORD_FORMAT,
                               "command", command, "chain", task->kind->name, "detector",
                               hr_builtin_description(detector) ? as_text(detector) : as_path(detector), "preset",
                               as_text(chain->common.preset), "inputs", inputs);
    json_t *configuration =
        json_pack("{so so* sO}", "settings", all_settings(task->kind->options, chain->settings), "simulation",
                  task->simulator ? all_settings(task->generator->options, task->simulator_settings) : NULL,
                  "description", chain->description);
    if (json_object_update_new(record, chosen_options(task)) |
        json_object_set_new(record, "configuration", configuration)) {
        json_decref(record);
        return NULL;
    }
    return record;
}

static hepreco_status read_record(const char *path, json_t **record, hr_error *error)
{
    char *text = hr_read_hdf5_record ? hr_read_hdf5_record(path) : NULL;
    if (text) {
        hepreco_status status = hr_parse_json(path, text, strlen(text), record, error);
        free(text);
        return status;
    }
    FILE *file = fopen(path, "re");
    return file ? hr_read_json(path, file, record, error) : hr_file_error(error, "read", path);
}

static bool has_setting(const hr_arguments *arguments, const char *key)
{
    for (int i = 0; i < arguments->n_settings; i++)
        if (strcmp(arguments->settings[i].key, key) == 0)
            return true;
    return false;
}

static bool offer_setting(hr_arguments *arguments, const char *key, const char *value)
{
    if (!value || arguments->n_settings == HR_MAX_SETTINGS)
        return false;
    if (!has_setting(arguments, key)) {
        arguments->settings[arguments->n_settings].key = key;
        arguments->settings[arguments->n_settings++].value = value;
    }
    return true;
}

static bool adopt_flags(hr_arguments *arguments, json_t *flags)
{
    hr_arguments old = {.events = -1, .seed = 1};
    const char *dump = NULL;
    int renumber = 0, raw = 0;
    if (json_unpack(flags, "{s?s s?s s?s s?s s?s s?b s?b s?F s?F}", "modules", &old.modules, "vertices", &old.vertices,
                    "conditions", &old.conditions, "stop_after", &old.stop_after, "dump", &dump, "renumber", &renumber,
                    "raw", &raw, "events", &old.events, "seed", &old.seed) != 0 ||
        old.events > HR_MOST_EVENTS || old.seed < 0 || old.seed > HR_GREATEST_SEED)
        return false;
    arguments->modules = arguments->modules ? arguments->modules : old.modules;
    arguments->vertices = arguments->vertices ? arguments->vertices : old.vertices;
    arguments->conditions = arguments->conditions ? arguments->conditions : old.conditions;
    arguments->stop_after = arguments->stop_after ? arguments->stop_after : old.stop_after;
    arguments->events = arguments->events >= 0 ? arguments->events : old.events;
    arguments->seed = arguments->seed >= 0 ? arguments->seed : old.seed;
    arguments->renumber |= renumber != 0;
    arguments->raw |= raw != 0;
    return !dump || offer_setting(arguments, "dump", dump);
}

static bool adopt_inputs(hr_arguments *arguments, const json_t *inputs)
{
    static char **kept; /* as long as argv */
    if (arguments->n_inputs)
        return true;
    arguments->n_inputs = (int)json_array_size(inputs);
    arguments->inputs = kept = (char **)calloc((size_t)arguments->n_inputs + 1, sizeof *kept);
    for (int i = 0; kept && i < arguments->n_inputs; i++)
        if (!(kept[i] = (char *)json_string_value(json_array_get(inputs, (size_t)i))))
            return false;
    return kept && json_is_array(inputs);
}

hepreco_status hr_adopt_record(hr_arguments *arguments, const char *path, const char *command, hr_error *error)
{
    static json_t *record; /* its strings stand in for those of argv */
    HR_TRY(read_record(path, &record, error));
    const char *made_by, *chain, *detector, *preset, *key;
    json_t *inputs, *options, *flags, *value;
    int format;
    if (json_unpack(record, "{si ss ss ss ss so so so}", "format", &format, "command", &made_by, "chain", &chain,
                    "detector", &detector, "preset", &preset, "inputs", &inputs, "options", &options, "flags",
                    &flags) != 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is not the record of a run, as run.json is", path);
    if (format > RECORD_FORMAT)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has format %d, which needs a later hepreco", path, format);
    if (strcmp(made_by, command) != 0 || strcmp(chain, arguments->frontend->kind->name) != 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s is the record of `hepreco %s%s`", path,
                       strcmp(made_by, "simulate") == 0 ? "simulate " : "", chain);
    if (!has_setting(arguments, "detector") && !has_setting(arguments, "preset"))
        arguments->repeated_description = json_object_get(json_object_get(record, "configuration"), "description");
    bool is_sound = offer_setting(arguments, "detector", detector) && offer_setting(arguments, "preset", preset) &&
                    adopt_flags(arguments, flags) && adopt_inputs(arguments, inputs);
    json_object_foreach (options, key, value)
        is_sound &= offer_setting(arguments, key, json_string_value(value));
    return is_sound ? HEPRECO_OK : hr_fail(error, HEPRECO_ERR_INPUT, "%s is damaged", path);
}

void hr_check_repeated_detector(const hr_task *task)
{
    const hepreco_chain *chain = task->session.chain;
    const json_t *recorded = task->arguments->repeated_description;
    if (recorded && !json_equal(recorded, chain->description))
        hr_warn("the detector %s has changed since that run: the record has the old one as its \"description\"",
                chain->common.detector);
}

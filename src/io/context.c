#include "io/chain_setup.h"

#include "chain/detectors.h"
#include "core/json_file.h"
#include "io/record.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

bool hr_lists_word(const char *list, const char *word)
{
    for (size_t length; list && *list; list += length + (list[length] == ' '))
        if ((length = strcspn(list, " ")) == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    return false;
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
        return hr_json_text(*(const char *const *)value);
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

typedef struct {
    char text[PATH_MAX];
} spelling;

/* As --set takes it, with digits enough for the option's type. */
static spelling spell(const hr_option *option, const json_t *value)
{
    spelling spelt = {""};
    if (json_is_string(value))
        snprintf(spelt.text, sizeof spelt.text, "%s", json_string_value(value));
    else
        json_dumpb(value, spelt.text, sizeof spelt.text - 1,
                   JSON_ENCODE_ANY | JSON_REAL_PRECISION(option->type == HR_FLOAT ? 9 : 17));
    return spelt;
}

/* ---- From a record to the chain ---- */

typedef struct {
    hr_chain_setup *setup;
    const json_t *record, *context, *configuration;
    const char *name;
    bool gives_cuts; /* a simulation's record does so only to its own repetition */
} adoption;

static bool is_overlay(const hr_chain_setup *setup, const char *key)
{
    return hr_lists_word(setup->tools->overlay_option, key);
}

static bool hands_on(const adoption *from, const char *key)
{
    return !is_overlay(from->setup, key) &&
           (from->gives_cuts || hr_lists_word(from->setup->tools->condition_options, key));
}

static const char *asked(const adoption *from, const char *key)
{
    return json_string_value(json_object_get(from->setup->asked, key));
}

static void note_contradiction(const adoption *from, const char *key, const char *recorded)
{
    hr_tell(from->setup->request, HEPRECO_NOTE, "%s was made with %s=%s, but %s=%s is used, as you ask", from->name,
            key, recorded, key, asked(from, key));
}

/* Whether the file is there, and holds other JSON than the record's copy. */
static bool has_changed(const char *path, const json_t *copy)
{
    json_t *now = NULL;
    bool differs =
        copy && hr_is_plain_file(path) && (hr_load_json(path, &now, &(hr_error){0}) || !json_equal(now, copy));
    json_decref(now);
    return differs;
}

static bool keeps_detector(const adoption *from)
{
    const char *recorded = hr_json_string(from->context, "detector"), *wanted = asked(from, "detector");
    const json_t *copy = json_object_get(from->configuration, "detector_file");
    if (!wanted && has_changed(recorded, copy))
        hr_tell(from->setup->request, HEPRECO_NOTE, "%s has changed since %s was made: the record's copy is used",
                recorded, from->name);
    if (!wanted || (hr_builtin_description(wanted) && strcmp(wanted, recorded) == 0))
        return true;
    bool is_file = !hr_builtin_description(wanted) && hr_is_plain_file(wanted);
    if (is_file && copy && !has_changed(wanted, copy))
        return true;
    if (is_file && copy && hr_is_same_file(wanted, recorded))
        hr_tell(from->setup->request, HEPRECO_NOTE, "%s has changed since %s was made, and is used as it is now",
                wanted, from->name);
    else if (!hr_is_same_file(wanted, recorded))
        note_contradiction(from, "detector", recorded);
    return false;
}

static bool keeps_preset(const adoption *from)
{
    const char *recorded = hr_json_string(from->context, "preset"), *wanted = asked(from, "preset");
    if (from->gives_cuts && wanted && strcmp(wanted, recorded) != 0) {
        note_contradiction(from, "preset", recorded);
        return false;
    }
    return from->gives_cuts;
}

/* The record's own copy stands in for the detector: all of it with its preset applied, or else the user's file. */
static hepreco_status adopt_description(const adoption *from, bool is_whole, hr_error *error)
{
    hr_chain_setup *setup = from->setup;
    const char *detector = hr_json_string(from->context, "detector");
    json_t *description = json_object_get(from->configuration, "description"),
           *file = json_object_get(from->configuration, "detector_file"), **stand_in = &setup->chain->detector_file;
    setup->detector_file = json_incref(file);
    bool has_other_constants = setup->tools->overlay_option &&
                               hr_flag_value(setup->request, setup->tools->overlay_flag) && !setup->request->record;
    bool can_start_afresh =
        file || hr_builtin_description(detector) || (asked(from, "preset") && hr_is_plain_file(detector));
    if (!json_is_object(description) || (can_start_afresh && (!is_whole || has_other_constants))) {
        *stand_in = json_incref(file);
        return HEPRECO_OK;
    }
    *stand_in = json_copy(description);
    if (json_object_set_new(*stand_in, "presets", json_pack("{s{}}", hr_json_string(from->context, "preset"))) != 0)
        return hr_out_of_memory(error);
    return HEPRECO_OK;
}

/* The settings that the chain's detector and preset give, with no option laid over them. */
static hepreco_status load_plain_settings(const hr_chain_setup *setup, json_t **values, hr_error *error)
{
    const hepreco_chain *chain = setup->chain;
    const char *preset = hr_json_string(chain->choices, "preset");
    json_t *description = NULL;
    const char *detector = hr_json_string(chain->choices, "detector");
    HR_TRY(hr_load_description(
        setup->kind, detector[0] ? detector : setup->kind->default_detector, chain->detector_file,
        preset[0] ? preset : hr_find_option(hr_common_options, "preset")->fallback, &description, error));
    const json_t *own = json_object_get(description, "settings");
    void *settings = calloc(1, setup->kind->settings_bytes);
    hepreco_status status =
        settings ? hr_default_options(setup->kind->options, settings, error) : hr_out_of_memory(error);
    if (!status && own)
        status = hr_update_options(setup->kind->options, own, settings, error);
    if (!status)
        *values = all_settings(setup->kind->options, settings);
    free(settings);
    json_decref(description);
    return status;
}

/* Defaults change between versions, so the recorded values count. An option that is newer than the record gets its
 * value under the preset "reference", which is how the older version behaved. */
static hepreco_status adopt_settings(const adoption *from, hr_error *error)
{
    hr_chain_setup *setup = from->setup;
    const json_t *recorded = json_object_get(from->configuration, "settings");
    json_t *plain = NULL, *former = NULL;
    HR_TRY(load_plain_settings(setup, &plain, error));
    hepreco_status status = hr_parse_json(setup->kind->name, setup->kind->reference_settings,
                                          strlen(setup->kind->reference_settings), &former, error);
    bool is_reference = strcmp(hr_json_string(from->context, "preset"), "reference") == 0;
    for (const hr_option *option = setup->kind->options; option->key && !status; option++) {
        const json_t *value = json_object_get(recorded, option->key);
        if (!value && recorded && from->gives_cuts && !is_reference)
            value = json_object_get(former, option->key);
        if (value && hands_on(from, option->key) && !json_equal(value, json_object_get(plain, option->key)))
            status = hr_suggest_option(setup, option->key, spell(option, value).text, error);
    }
    json_decref(plain);
    json_decref(former);
    return status;
}

static void note_contradicted_settings(const adoption *from)
{
    for (const hr_option *option = from->setup->kind->options; option->key; option++) {
        const json_t *recorded = json_object_get(json_object_get(from->configuration, "settings"), option->key);
        hr_option alone = *option;
        max_align_t parsed;
        alone.offset = 0;
        if (!recorded || !asked(from, option->key) || !hands_on(from, option->key) ||
            hr_parse_option(&alone, asked(from, option->key), &parsed, &(hr_error){0}))
            continue;
        json_t *wanted = value_of(&alone, &parsed);
        const char *typed = hr_json_string(json_object_get(from->context, "options"), option->key);
        if (!json_equal(wanted, recorded))
            note_contradiction(from, option->key, typed[0] ? typed : spell(option, recorded).text);
        json_decref(wanted);
    }
}

/* 0.1.0 recorded only the name of the file that was laid over the description, and left the file out of dumps. */
static hepreco_status adopt_old_overlay(const adoption *from, hr_error *error)
{
    hr_chain_setup *setup = from->setup;
    const char *key = setup->tools->overlay_option, *flag = setup->tools->overlay_flag;
    const char *named = key ? hr_json_string(json_object_get(from->configuration, "settings"), key) : "";
    if (!named[0] || hr_flag_value(setup->request, flag) || asked(from, key))
        return HEPRECO_OK;
    const char *folders[] = {hr_json_string(json_object_get(from->record, "flags"), flag),
                             json_string_value(json_array_get(json_object_get(from->record, "inputs"), 0))};
    char path[PATH_MAX];
    for (int i = 0; i < HR_COUNT(folders) && !json_object_get(json_object_get(from->context, "options"), key); i++)
        if (folders[i] && folders[i][0] && hr_find_file(path, folders[i], HR_OVERLAY_FILE))
            return hr_suggest_option(setup, key, path, error);
    if (hr_is_plain_file(named))
        return hr_suggest_option(setup, key, named, error);
    return hr_fail(error, HEPRECO_ERR_INPUT, "its constants were in %s, which is gone: name them with --%s", named,
                   flag);
}

static hepreco_status adopt(const adoption *from, hr_error *error)
{
    hr_chain_setup *setup = from->setup;

    bool has_detector = keeps_detector(from), has_preset = keeps_preset(from);
    HR_TRY(hr_suggest_option(setup, "detector", hr_json_string(from->context, "detector"), error));
    if (has_preset)
        HR_TRY(hr_suggest_option(setup, "preset", hr_json_string(from->context, "preset"), error));
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(from->context, "options"), key, value)
        if (json_is_string(value) && hands_on(from, key) &&
            (hr_find_option(setup->kind->options, key) || strcmp(key, "algebra") == 0))
            HR_TRY(hr_suggest_option(setup, key, json_string_value(value), error));
    note_contradicted_settings(from);
    if (!setup->only_scores)
        HR_TRY(adopt_old_overlay(from, error));
    if (!has_detector)
        return HEPRECO_OK;
    HR_TRY(adopt_description(from, has_preset, error));
    if (has_preset && setup->request->record)
        setup->recorded_simulation = json_object_get(from->configuration, "simulation");
    return has_preset || !from->gives_cuts ? adopt_settings(from, error) : HEPRECO_OK;
}

/* Options that the command set after the last input's context was complete are its own, and stay. */
static hepreco_status leave_context(hr_chain_setup *setup, hr_error *error)
{
    hepreco_chain *chain = setup->chain;
    if (!setup->asked)
        return (setup->asked = json_copy(chain->choices)) ? HEPRECO_OK : hr_out_of_memory(error);
    const char *key;
    json_t *value;
    json_object_foreach (setup->completed ? chain->choices : NULL, key, value)
        if (!json_equal(value, json_object_get(setup->completed, key)))
            json_object_set(setup->asked, key, value);
    hr_sum_up_setup(setup);
    hr_drop_context(setup);
    for (int i = 0; i < setup->kind->n_conditions; i++)
        HR_TRY(hr_chain_status(chain, hepreco_conditions(chain, setup->kind->conditions[i].name, NULL), error));
    hr_unprepare(chain);
    json_decref(chain->detector_file);
    chain->detector_file = NULL;
    json_object_clear(chain->choices);
    return json_object_update(chain->choices, setup->asked) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status find_input_record(hr_chain_setup *setup, const char *input, hr_error *error)
{
    HR_TRY(hr_find_record(input, setup->tools, &setup->input_record, error));
    if (strcmp(hr_json_string(setup->input_record, "chain"), setup->kind->name) != 0) {
        json_decref(setup->input_record);
        setup->input_record = NULL;
    }
    if (json_object_get(setup->input_record, "later_contexts"))
        return hr_fail(error, HEPRECO_ERR_INPUT,
                       "%s holds events of several inputs whose detectors, options or conditions differ: to go on from "
                       "a dump, make one for each input",
                       input);
    setup->leftovers = hr_is_folder(input) ? hr_find_leftovers(setup, input) : 0;
    for (int t = 0; t < setup->kind->n_tables; t++)
        if (setup->leftovers & HR_BIT(t))
            hr_tell(setup->request, HEPRECO_NOTE,
                    "%s: the %s are not from the run that its run.json describes, and are not read", input,
                    setup->kind->tables[t].name);
    return HEPRECO_OK;
}

hepreco_status hr_enter_context(hr_chain_setup *setup, const char *input, hr_error *error)
{
    const hepreco_request *request = setup->request;
    HR_TRY(leave_context(setup, error));
    if (input && !(setup->only_scores && request->record))
        HR_TRY(find_input_record(setup, input, error));
    adoption from = {setup, request->record ? request->record : setup->input_record,
                     .name = request->record ? request->repeat : input};
    if (from.record) {
        from.context = hr_context_in(from.record, setup->input_number);
        from.configuration = json_object_get(from.context, "configuration");
        from.gives_cuts = request->record || strcmp(hr_json_string(from.record, "command"), "simulate") != 0;
        setup->recorded_conditions = from.gives_cuts ? json_object_get(from.configuration, "conditions") : NULL;
        if (adopt(&from, error))
            return hr_locate(error, "%s", from.name);
    }
    return HEPRECO_OK;
}

/* ---- From the chain to a record ---- */

static json_t *checksums_of_conditions(const hepreco_chain *chain)
{
    json_t *sums = json_object();
    for (int i = 0; i < chain->kind->n_conditions; i++) {
        const hr_schema *schema = &chain->kind->conditions[i];
        const hr_rows *rows = &chain->conditions[i].rows;
        uLong sum = 0;
        for (int c = 0; rows->first_row && c < schema->n_columns; c++) {
            size_t n = (size_t)(schema->columns[c].is_list ? rows->n_values : rows->n_rows);
            if (rows->column[c] && n)
                sum = crc32_z(sum + (uLong)c, rows->column[c], n * hr_type_bytes(schema->columns[c].type));
        }
        if (rows->first_row)
            json_object_set_new(sums, schema->name, json_sprintf("%08lx in %" PRId32 " rows", sum, rows->n_rows));
    }
    return sums;
}

/* The options that only choose where the work is done are left out, since they change no byte. */
static json_t *chosen_options(const hr_chain_setup *setup)
{
    json_t *options = json_object(), *value;
    const char *key;
    json_object_foreach (setup->chain->choices, key, value)
        if ((!hr_find_option(hr_common_options, key) && !is_overlay(setup, key)) || strcmp(key, "algebra") == 0)
            json_object_set_new(options, key, hr_json_text(json_string_value(value)));
    for (int i = 0; i < setup->request->settings.n; i++) {
        key = setup->request->settings.at[i].key;
        if (!hr_find_option(hr_common_options, key) && !hr_find_option(setup->kind->options, key))
            json_object_set_new(options, key, hr_json_text(setup->request->settings.at[i].value));
    }
    return options;
}

static hepreco_status describe_context(hr_chain_setup *setup, json_t **context, hr_error *error)
{
    const hepreco_chain *chain = setup->chain;
    const char *detector = chain->common.detector, *overlay_key = setup->tools->overlay_option;
    bool is_builtin = hr_builtin_description(detector);
    if (!is_builtin && !chain->detector_file && hr_is_plain_file(detector))
        HR_TRY(hr_load_json(detector, &setup->detector_file, error));
    const char *overlay = overlay_key ? hr_json_string(chain->choices, overlay_key) : "";
    if (overlay[0])
        HR_TRY(hr_load_json(overlay, &setup->overlay, error));
    json_t *settings = all_settings(setup->kind->options, chain->settings),
           *description = json_deep_copy(chain->description);
    if (overlay_key)
        json_object_del(settings, overlay_key);
    bool failed = setup->overlay && json_object_update_recursive(description, setup->overlay) != 0;
    *context = json_pack(
        "{so so so s{so so* so sO* so}}", "detector", is_builtin ? hr_json_text(detector) : hr_path_as_json(detector),
        "preset", hr_json_text(chain->common.preset), "options", chosen_options(setup), "configuration", "settings",
        settings, "simulation",
        setup->simulator ? all_settings(setup->generator->options, setup->simulator_settings) : NULL, "description",
        description, "detector_file", setup->detector_file, "conditions", checksums_of_conditions(chain));
    if (*context && !failed)
        return HEPRECO_OK;
    json_decref(*context);
    return hr_out_of_memory(error);
}

/* A dump has only the conditions that its later stages need, and a repeated run needs them all. */
static void check_conditions(const hr_chain_setup *setup, const json_t *context, const char *input)
{
    const json_t *sums = json_object_get(json_object_get(context, "configuration"), "conditions");
    for (int i = 0; setup->recorded_conditions && i < setup->kind->n_conditions; i++) {
        const char *name = setup->kind->conditions[i].name, *now = hr_json_string(sums, name);
        if (strcmp(now, hr_json_string(setup->recorded_conditions, name)) != 0 && (now[0] || setup->request->record))
            hr_tell(setup->request, setup->request->record ? HEPRECO_WARNING : HEPRECO_NOTE,
                    "the conditions '%s' are not those that %s was made with", name,
                    setup->request->record ? setup->request->repeat : input);
    }
}

hepreco_status hr_complete_context(hr_chain_setup *setup, const char *input, hr_error *error)
{
    if (setup->only_scores)
        return hr_prepare_setup(setup, error);
    setup->has_begun = true;
    if (setup->tools->begin)
        HR_TRY(setup->tools->begin(setup, input, error));
    if (!input && setup->extra_file)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s does not go with simulated events: name an input",
                       setup->extra_file);
    HR_TRY(input ? hr_prepare_setup(setup, error) : hr_start_simulator(setup, error));
    return hr_record_context(setup, input, error);
}

hepreco_status hr_record_context(hr_chain_setup *setup, const char *input, hr_error *error)
{
    if (!(setup->completed = json_copy(setup->chain->choices)) ||
        (!setup->contexts && !(setup->contexts = json_array())))
        return hr_out_of_memory(error);

    json_t *context = NULL;
    HR_TRY(describe_context(setup, &context, error));
    check_conditions(setup, context, input);
    const json_t *last = json_array_get(setup->contexts, json_array_size(setup->contexts) - 1);
    if (json_equal(json_object_get(last, "configuration"), json_object_get(context, "configuration")) &&
        strcmp(hr_json_string(json_object_get(last, "options"), "algebra"),
               hr_json_string(json_object_get(context, "options"), "algebra")) == 0) {
        json_decref(context);
        return HEPRECO_OK;
    }
    if (last)
        json_object_set_new(context, "from_input", json_integer(setup->input_number));
    return json_array_append_new(setup->contexts, context) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

#include "chain/detectors.h"
#include "core/json_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const char *hr_builtin_description(const char *name)
{
    for (const hr_builtin_detector *detector = hr_builtin_detectors; detector->name; detector++)
        if (strcmp(detector->name, name) == 0)
            return (const char *)detector->text;
    return NULL;
}

static void append_word(char *text, size_t bytes, const char *word)
{
    size_t length = strlen(text);
    snprintf(text + length, bytes - length, "%s%s", length ? ", " : "", word);
}

/* Where chains describe one detector each in their own way, the later one's file is CHAIN-NAME.json. */
const char *hr_description_for(const char *chain, const char *name)
{
    char own_name[100];
    snprintf(own_name, sizeof own_name, "%s-%s", chain, name);
    return hr_builtin_description(hr_builtin_description(own_name) ? own_name : name);
}

static hepreco_status parse(const char *chain, const char *detector, json_t **root, hr_error *error)
{
    const char *builtin = hr_description_for(chain, detector);
    if (builtin)
        return hr_parse_json(detector, builtin, strlen(builtin), root, error);
    FILE *file = fopen(detector, "re");
    if (!file) {
        const char *cause = strerror(errno);
        char names[200] = "";
        for (const hr_builtin_detector *known = hr_builtin_detectors; known->name; known++)
            append_word(names, sizeof names, known->name);
        return hr_fail(error, HEPRECO_ERR_USAGE, "the detector '%s' is neither built in (%s) nor a file: %s", detector,
                       names, cause);
    }
    return hr_read_json(detector, file, root, error);
}

/* The chain's own reader knows only its own keys, so it could not suggest these. */
static hepreco_status check_spelling(json_t *object, const char *detector, hr_error *error)
{
    static const char *const common[] = {"chain", "name", "about", "settings", "presets", "based_on"};
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        for (int i = 0; i < HR_COUNT(common); i++)
            if (strcmp(key, common[i]) != 0 && hr_edit_distance(key, common[i]) <= 1 + (strlen(common[i]) > 5))
                return hr_fail(error, HEPRECO_ERR_INPUT, "%s: unknown key '%s'; did you mean '%s'?", detector, key,
                               common[i]);
    return HEPRECO_OK;
}

/* Every detector has these two presets, whether its description names them or not. */
static bool is_common_preset(const char *preset)
{
    return strcmp(preset, "tuned") == 0 || strcmp(preset, "reference") == 0;
}

static hepreco_status unknown_preset(json_t *presets, const char *detector, const char *preset, hr_error *error)
{
    char names[200] = "tuned, reference";
    const char *name;
    json_t *changes;
    json_object_foreach (presets, name, changes)
        if (!is_common_preset(name))
            append_word(names, sizeof names, name);
    return hr_fail(error, HEPRECO_ERR_USAGE, "the detector %s has no preset '%s', only %s", detector, preset, names);
}

/* Which of the two common presets this one starts from. */
static hepreco_status find_foundation(json_t *presets, const char *detector, const char *preset, bool *is_reference,
                                      hr_error *error)
{
    const char *name;
    json_t *changes;
    if (presets && !json_is_object(presets))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s: presets must be an object in braces", detector);
    json_object_foreach (presets, name, changes) {
        if (!json_is_object(changes))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the preset '%s' must be an object in braces", detector, name);
        HR_TRY(check_spelling(changes, detector, error));
        const json_t *base = json_object_get(changes, "based_on");
        if (base && (is_common_preset(name) || !json_is_string(base) || !is_common_preset(json_string_value(base))))
            return hr_fail(error, HEPRECO_ERR_INPUT,
                           "%s: the preset '%s': based_on must be tuned or reference, and those two have none",
                           detector, name);
    }
    changes = json_object_get(presets, preset);
    if (!changes && !is_common_preset(preset))
        return unknown_preset(presets, detector, preset, error);
    const char *base = json_string_value(json_object_get(changes, "based_on"));
    *is_reference = strcmp(base ? base : preset, "reference") == 0;
    return HEPRECO_OK;
}

static hepreco_status lay_over(json_t *description, json_t *changes, hr_error *error)
{
    return changes && json_object_update_recursive(description, changes) != 0 ? hr_out_of_memory(error) : HEPRECO_OK;
}

/* Lays over `description`, in turn: the built-in detector that `file` is based on, `file`, and its common preset. */
static hepreco_status add_file(const char *chain, json_t *description, json_t *file, const char *detector,
                               const char *preset, hr_error *error)
{
    const json_t *based_on = json_object_get(file, "based_on");
    if (based_on) {
        const char *name = json_string_value(based_on);
        if (!name || !hr_builtin_description(name))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: based_on must be the name of a built-in detector", detector);
        json_t *base = NULL;
        HR_TRY(parse(chain, name, &base, error));
        hepreco_status status = add_file(chain, description, base, name, preset, error);
        json_decref(base);
        HR_TRY(status);
        json_object_del(description, "presets");
    }
    HR_TRY(lay_over(description, file, error));
    return lay_over(description, json_object_get(json_object_get(file, "presets"), preset), error);
}

static hepreco_status compose(json_t *description, const hr_kind *kind, json_t *file, const char *detector,
                              const char *preset, hr_error *error)
{
    json_t *presets = json_object_get(file, "presets");
    bool is_reference = false;
    HR_TRY(check_spelling(file, detector, error));
    HR_TRY(find_foundation(presets, detector, preset, &is_reference, error));
    if (is_reference) {
        json_t *settings = NULL;
        HR_TRY(hr_parse_json(kind->name, kind->reference_settings, strlen(kind->reference_settings), &settings, error));
        if (json_object_set_new(description, "settings", settings) != 0)
            return hr_out_of_memory(error);
    }
    HR_TRY(add_file(kind->name, description, file, detector, is_reference ? "reference" : "tuned", error));
    if (!is_common_preset(preset))
        HR_TRY(lay_over(description, json_object_get(presets, preset), error));
    json_object_del(description, "presets");
    json_object_del(description, "based_on");
    const char *chain = json_string_value(json_object_get(description, "chain"));
    if (!chain || strcmp(chain, kind->name) != 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s: \"chain\" must be \"%s\" for this command, but is %s", detector,
                       kind->name, chain ? chain : "missing");
    return HEPRECO_OK;
}

hepreco_status hr_load_description(const hr_kind *kind, const char *detector, const json_t *stand_in,
                                   const char *preset, json_t **description, hr_error *error)
{
    json_t *file = json_deep_copy(stand_in);
    if (!file)
        HR_TRY(parse(kind->name, detector, &file, error));
    json_t *made = json_object();
    hepreco_status status = made ? compose(made, kind, file, detector, preset, error) : hr_out_of_memory(error);
    json_decref(file);
    if (status == HEPRECO_OK)
        *description = made;
    else
        json_decref(made);
    return status;
}

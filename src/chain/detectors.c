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

static hepreco_status parse(const char *detector, json_t **root, hr_error *error)
{
    const char *builtin = hr_builtin_description(detector);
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

/* A description that is "based_on" a built-in one is laid over it, less its presets. */
static hepreco_status add_base(json_t **root, const char *detector, hr_error *error)
{
    while (json_object_get(*root, "based_on")) {
        const char *name = json_string_value(json_object_get(*root, "based_on"));
        if (!name || !hr_builtin_description(name))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s: based_on must be the name of a built-in detector", detector);
        json_t *base = NULL;
        HR_TRY(parse(name, &base, error));
        json_object_del(base, "presets");
        json_object_del(*root, "based_on");
        bool failed = json_object_update_recursive(base, *root) != 0;
        json_decref(*root);
        *root = base;
        if (failed)
            return hr_out_of_memory(error);
    }
    return HEPRECO_OK;
}

static hepreco_status apply_preset(json_t *root, const char *detector, const char *preset, hr_error *error)
{
    json_t *presets = json_object_get(root, "presets"), *changes = json_object_get(presets, preset);
    if (presets && !json_is_object(presets))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s: presets must be an object in braces", detector);
    if (!changes && strcmp(preset, "reference") != 0) {
        char names[200] = "reference";
        const char *name;
        json_object_foreach (presets, name, changes)
            append_word(names, sizeof names, name);
        return hr_fail(error, HEPRECO_ERR_USAGE, "the detector %s has no preset '%s', only %s", detector, preset,
                       names);
    }
    if (changes && !json_is_object(changes))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s: the preset '%s' must be an object in braces", detector, preset);
    HR_TRY(check_spelling(changes, detector, error));
    json_incref(changes);
    json_object_del(root, "presets");
    bool failed = changes && json_object_update_recursive(root, changes) != 0;
    json_decref(changes);
    return failed ? hr_out_of_memory(error) : HEPRECO_OK;
}

hepreco_status hr_load_description(const hr_kind *kind, const char *detector, const char *preset, json_t **description,
                                   hr_error *error)
{
    json_t *root = NULL;
    HR_TRY(parse(detector, &root, error));
    if (check_spelling(root, detector, error) || add_base(&root, detector, error)) {
        json_decref(root);
        return error->status;
    }
    const char *chain = json_string_value(json_object_get(root, "chain"));
    hepreco_status status =
        chain && strcmp(chain, kind->name) == 0
            ? apply_preset(root, detector, preset, error)
            : hr_fail(error, HEPRECO_ERR_INPUT, "%s: \"chain\" must be \"%s\" for this command, but is %s", detector,
                      kind->name, chain ? chain : "missing");
    if (status == HEPRECO_OK)
        *description = root;
    else
        json_decref(root);
    return status;
}

#include "chain/detectors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 16 << 20 };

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

static hepreco_status parse_text(const char *detector, const char *text, size_t bytes, json_t **root, hr_error *error)
{
    if (bytes > MAX_FILE_BYTES)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is larger than %d MiB", detector, MAX_FILE_BYTES >> 20);
    if (memchr(text, '\0', bytes))
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s is UTF-16 text or binary data; it must be JSON in UTF-8",
                       detector);
    size_t mark = bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; /* Windows editors add it */
    json_error_t fault;
    errno = 0;
    *root = json_loadb(text + mark, bytes - mark, JSON_REJECT_DUPLICATES, &fault);
    if (*root)
        return HEPRECO_OK;
    /* Jansson blames the text for most of its failed allocations. */
    if (errno == ENOMEM || !fault.text[0] || json_error_code(&fault) == json_error_out_of_memory)
        return hr_out_of_memory(error);
    return hr_fail(error, HEPRECO_ERR_INPUT, "%s:%d: %s%s", detector, fault.line, fault.text,
                   json_error_code(&fault) == json_error_invalid_utf8 ? " (the file must be UTF-8)"
                   : json_error_code(&fault) == json_error_invalid_syntax
                       ? " (JSON has no comments, single quotes, decimal commas, or comma before a closing bracket)"
                       : "");
}

static hepreco_status parse(const char *detector, json_t **root, hr_error *error)
{
    const char *builtin = hr_builtin_description(detector);
    if (builtin)
        return parse_text(detector, builtin, strlen(builtin), root, error);
    FILE *file = fopen(detector, "re");
    if (!file) {
        const char *cause = strerror(errno);
        char names[200] = "";
        for (const hr_builtin_detector *known = hr_builtin_detectors; known->name; known++)
            append_word(names, sizeof names, known->name);
        return hr_fail(error, HEPRECO_ERR_USAGE, "the detector '%s' is neither built in (%s) nor a file: %s", detector,
                       names, cause);
    }
    char *text = malloc(MAX_FILE_BYTES + 1);
    size_t bytes = text ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
    hepreco_status status = !text          ? hr_out_of_memory(error)
                            : ferror(file) ? hr_fail(error, errno == EISDIR ? HEPRECO_ERR_INPUT : HEPRECO_ERR_SYSTEM,
                                                     "cannot read %s: %s", detector, strerror(errno))
                                           : parse_text(detector, text, bytes, root, error);
    free(text);
    fclose(file);
    return status;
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

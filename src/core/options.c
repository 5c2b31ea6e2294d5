#include "core/options.h"

#include <ctype.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const hr_option *hr_find_option(const hr_option *options, const char *key)
{
    for (; options->key; options++)
        if (strcmp(options->key, key) == 0)
            return options;
    return NULL;
}

/* Damerau and Levenshtein's, over the first characters. */
int hr_edit_distance(const char *a, const char *b)
{
    enum { MOST = 63 };
    int cost[MOST + 1][MOST + 1], n_a = (int)strnlen(a, MOST), n_b = (int)strnlen(b, MOST);
    for (int i = 0; i <= n_a; i++)
        for (int j = 0; j <= n_b; j++) {
            int least = i + j;
            if (i && j) {
                int changed = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
                int added = 1 + (cost[i - 1][j] < cost[i][j - 1] ? cost[i - 1][j] : cost[i][j - 1]);
                least = changed < added ? changed : added;
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] && cost[i - 2][j - 2] < least)
                least = cost[i - 2][j - 2] + 1;
            cost[i][j] = least;
        }
    return cost[n_a][n_b];
}

const char *hr_nearest_key(const hr_option *options, const char *key, const char *best)
{
    for (; options->key; options++)
        if (!best || hr_edit_distance(key, options->key) < hr_edit_distance(key, best))
            best = options->key;
    return best;
}

/* The place of `text` in "a|b|c", or -1. */
static int32_t find_choice(const char *choices, const char *text)
{
    for (int32_t place = 0;; place++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(text) && strncasecmp(choices, text, length) == 0)
            return place;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

static hepreco_status store_number(const hr_option *option, double value, void *place, hr_error *error)
{
    double least = option->least, greatest = option->greatest;
    if (least == greatest) {
        greatest = option->type == HR_INT ? INT32_MAX : option->type == HR_BYTES ? 0x1p62 : FLT_MAX;
        least = option->type == HR_BYTES ? 0 : -greatest;
    }
    if (!(value >= least && value <= greatest))
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be from %.10g to %.10g, not %.10g", option->key, least,
                       greatest, value);
    if (option->type == HR_INT && value != trunc(value))
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be a whole number, not %.10g", option->key, value);
    if (option->type == HR_INT)
        *(int32_t *)place = (int32_t)value;
    else if (option->type == HR_BYTES)
        *(size_t *)place = (size_t)value;
    else if (option->type == HR_FLOAT)
        *(float *)place = (float)value;
    else
        *(double *)place = value;
    return HEPRECO_OK;
}

static hepreco_status parse_number(const hr_option *option, const char *text, void *place, hr_error *error)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return hr_out_of_memory(error);
    char *end;
    double value = strtod_l(text, &end, plain);
    freelocale(plain);
    bool is_number = end != text;

    static const char prefixes[] = "KMGT";
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (option->type == HR_BYTES && prefix && find_choice("|B|iB", end + 1) >= 0)
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
    else if (end[strspn(end, " \t\r")])
        is_number = false;
    if (!is_number)
        return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be a number, not '%s'", option->key, text);
    return store_number(option, value, place, error);
}

hepreco_status hr_parse_option(const hr_option *option, const char *text, void *target, hr_error *error)
{
    void *place = (char *)target + option->offset;
    int32_t choice;
    switch (option->type) {
    case HR_FLAG:
        choice = find_choice("false|true|0|1|no|yes|off|on", text);
        if (choice < 0)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be true or false, not '%s'", option->key, text);
        *(bool *)place = choice % 2;
        return HEPRECO_OK;
    case HR_CHOICE:
        choice = find_choice(option->unit, text);
        if (choice < 0)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be one of %s, not '%s'", option->key, option->unit, text);
        memcpy(place, &choice, sizeof choice);
        return HEPRECO_OK;
    case HR_TEXT:
        *(const char **)place = text;
        return HEPRECO_OK;
    case HR_JSON:
        *(const json_t **)place = NULL;
        return HEPRECO_OK;
    default:
        return parse_number(option, text, place, error);
    }
}

hepreco_status hr_default_options(const hr_option *options, void *target, hr_error *error)
{
    for (; options->key; options++)
        if (options->fallback)
            HR_TRY(hr_parse_option(options, options->fallback, target, error));
    return HEPRECO_OK;
}

static hepreco_status store_json(const hr_option *option, const json_t *value, void *target, hr_error *error)
{
    void *place = (char *)target + option->offset;
    bool wants_number = option->type >= HR_INT && option->type <= HR_BYTES;
    if (option->type == HR_JSON) {
        *(const json_t **)place = value;
        return HEPRECO_OK;
    }
    if (json_is_string(value))
        return hr_parse_option(option, json_string_value(value), target, error);
    if (json_is_boolean(value) && option->type == HR_FLAG)
        return hr_parse_option(option, json_is_true(value) ? "true" : "false", target, error);
    if (json_is_number(value) && wants_number)
        return store_number(option, json_number_value(value), place, error);
    return hr_fail(error, HEPRECO_ERR_USAGE, "%s must be %s", option->key,
                   wants_number              ? "a number"
                   : option->type == HR_FLAG ? "true or false"
                                             : "a string");
}

hepreco_status hr_update_options(const hr_option *options, const json_t *object, void *target, hr_error *error)
{
    if (!json_is_object(object))
        return hr_fail(error, HEPRECO_ERR_USAGE, "expected an object in braces");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        const hr_option *option = hr_find_option(options, key);
        if (!option)
            return hr_fail(error, HEPRECO_ERR_USAGE, "unknown key '%s'; did you mean '%s'?", key,
                           hr_nearest_key(options, key, NULL));
        HR_TRY(store_json(option, value, target, error));
    }
    return HEPRECO_OK;
}

hepreco_status hr_read_options(const hr_option *options, const json_t *object, void *target, hr_error *error)
{
    HR_TRY(hr_default_options(options, target, error));
    HR_TRY(hr_update_options(options, object, target, error));
    for (; options->key; options++)
        if (!options->fallback && !json_object_get(object, options->key))
            return hr_fail(error, HEPRECO_ERR_USAGE, "the key '%s' is missing", options->key);
    return HEPRECO_OK;
}

hepreco_status hr_read_numbers(const json_t *list, const char *key, size_t n, double least, double greatest,
                               float *floats, double *doubles, hr_error *error)
{
    if (!json_is_array(list) || json_array_size(list) != n)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s must be a list of %zu numbers", key, n);
    for (size_t i = 0; i < n; i++) {
        double value = json_number_value(json_array_get(list, i));
        if (!json_is_number(json_array_get(list, i)) || value < least || value > greatest)
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s[%zu] must be a number from %g to %g", key, i, least, greatest);
        if (floats)
            floats[i] = (float)value;
        if (doubles)
            doubles[i] = value;
    }
    return HEPRECO_OK;
}

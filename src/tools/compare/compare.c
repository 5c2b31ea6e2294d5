/* `hepreco compare`. */
#include "tools/command.h"
#include "tools/compare/comparison.h"

#include <stdlib.h>
#include <string.h>

/* It cuts `list` into its names. */
static hepreco_status add_names(const char **names, int most, char *list, hr_error *error)
{
    int n = 0;
    while (names[n])
        n++;
    for (char *rest, *name = strtok_r(list, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        if (n == most)
            return hr_fail(error, HEPRECO_ERR_USAGE, "more than %d columns are named", most);
        names[n++] = name;
    }
    return HEPRECO_OK;
}

_Static_assert((int)HR_MAX_TOLERANCES >= (int)HR_MAX_SETTINGS, "each flag may be a tolerance");

static hepreco_status add_limit(hr_tolerances *tolerances, hr_measure measure, char *text, hr_error *error)
{
    char *equals = strchr(text, '='), flag[16];
    int n = tolerances->n_limits++;
    if (equals)
        *equals = '\0';
    tolerances->limits[n].column = equals ? text : NULL;
    tolerances->limits[n].measure = measure;
    snprintf(flag, sizeof flag, "--%s", hr_measure_names[measure]);
    return hr_parse_flag(equals ? equals + 1 : text, (hr_option){flag, HR_DOUBLE, .greatest = 1e30},
                         &tolerances->limits[n].limit, error);
}

/* The flags that may be repeated. `copies` gets their texts, which `chosen` then points into. */
static hepreco_status read_lists(hr_comparison_request *chosen, char **copies, hr_error *error)
{
    const hr_settings *given = &chosen->given->flags;
    for (int i = 0; i < given->n; i++) {
        const char *key = given->at[i].key;
        if (given->at[i].value && !(copies[i] = strdup(given->at[i].value)))
            return hr_out_of_memory(error);
        for (int measure = 0; measure < HR_N_MEASURES; measure++)
            if (strcmp(key, hr_measure_names[measure]) == 0)
                HR_TRY(add_limit(&chosen->tolerances, (hr_measure)measure, copies[i], error));
        if (strcmp(key, "ignore") == 0)
            HR_TRY(add_names(chosen->ignored, HR_MAX_TOLERANCES, copies[i], error));
        if (strcmp(key, "key") == 0)
            HR_TRY(add_names(chosen->keys, HR_MAX_KEYS, copies[i], error));
    }
    return HEPRECO_OK;
}

static hepreco_status read_values(hr_comparison_request *chosen, hr_error *error)
{
    const struct {
        hr_option rules;
        void *value;
    } values[] = {{{"--unmatched", HR_DOUBLE, .greatest = 1}, &chosen->tolerances.unmatched},
                  {{"--outliers", HR_DOUBLE, .greatest = 1}, &chosen->tolerances.outliers},
                  {{"--show", HR_INT, .greatest = 1e6}, &chosen->tolerances.n_shown},
                  {{"--window", HR_DOUBLE, .unit = "cm", .greatest = 1e4}, &chosen->window},
                  {{"--events", HR_CHOICE, .unit = "same|common|all"}, &chosen->events},
                  {{"--columns", HR_CHOICE, .unit = "nested|common"}, &chosen->columns}};
    for (int i = 0; i < HR_COUNT(values); i++)
        HR_TRY(hr_parse_flag(hr_flag_value(chosen->given, values[i].rules.key + strlen("--")), values[i].rules,
                             values[i].value, error));
    return HEPRECO_OK;
}

static hepreco_status compare(hepreco_request *request, hr_error *error)
{
    if (request->n_inputs != 2)
        return hr_fail(error, HEPRECO_ERR_USAGE, "compare needs two outputs, as in `hepreco compare cpu gpu`");
    json_t *result = json_object(), *note;
    HR_TRY(hr_give_result(request, result, HEPRECO_DONE, error));
    hr_comparison_request chosen = {.given = request,
                                    .paths = {request->inputs[0], request->inputs[1]},
                                    .chain = request->tools ? request->tools->kind->name : NULL,
                                    .stage = hr_flag_value(request, "stage"),
                                    .window = 0.1,
                                    .tolerances.n_shown = 2};
    char *copies[HR_MAX_SETTINGS] = {0};
    bool failed =
        read_lists(&chosen, copies, error) || read_values(&chosen, error) || hr_compare(&chosen, result, error);
    for (int i = 0; i < request->flags.n; i++)
        free(copies[i]);
    size_t i;
    json_array_foreach (json_object_get(result, "notes"), i, note)
        hr_tell(request, HEPRECO_NOTE, "%s", json_string_value(note));
    if (failed)
        return error->status;
    hr_print_comparison(request->result->text, result);
    request->result->outcome = !json_is_true(json_object_get(result, "passes"))      ? HEPRECO_DIFFERS
                               : json_array_size(json_object_get(result, "refused")) ? HEPRECO_SOME_REFUSED
                                                                                     : HEPRECO_DONE;
    return HEPRECO_OK;
}

static const hr_flag flags[] = {
    {.shown = {NULL, NULL, "Tolerances. A value passes if it is equal, or within any of these:", 1, 0}},
    {.shown = {"ulps", "[COLUMN=]N", "floats between the two", 1, 0}},
    {.shown = {"sigmas", "[COLUMN=]X",
               "times its error, which then alone judges a value that has one. Of the rest, chi2, errors and "
               "covariances may "
               "differ by 1%, and others by 1e-4, unless you give another tolerance",
               1, 0}},
    {.shown = {"relative", "[COLUMN=]X", "times the larger of the two", 1, 0}},
    {.shown = {"absolute", "[COLUMN=]X", "in the column's unit", 1, 0}},
    {.shown = {NULL, NULL, "A stage passes with up to this fraction of its objects:", 2, 0}},
    {.shown = {"outliers", "F", "beyond the tolerances (default: 0)", 2, 0}},
    {.shown = {"unmatched", "F", "missing or extra (default: 0)", 2, 0}},
    {.shown = {NULL, NULL, "What is compared:", 3, 0}},
    {.shown = {"stage", "STAGE", "only this table", 3, 0}},
    {.shown = {"ignore", "COLUMN,...", "not these columns", 3, 0}},
    {.shown = {"events", "same|common|all", "if one side lacks an event: refuse, leave it out, or count its objects", 3,
               0}},
    {.shown =
         {"columns", "nested|common",
          "columns that one side lacks pass if it lacks no measured value and has none of its own (default), or always",
          3, 0}},
    {.shown = {"key", "COLUMN,...", "match rows by these columns, in any table", 3, 0}},
    {.shown = {"window", "CM", "vertices and hits further apart do not match (default: 0.1)", 3, 0}},
    {.shown = {NULL, NULL, "The report:", 4, 0}},
    {.shown = {"show", "N", "examples of each kind in each stage (default: 2)", 4, 0}},
    {.shown = {"json", NULL, "print it as JSON", 4, 0}},
    {.tools = 0}};

const hr_command hr_compare_command = {
    {"compare", "find what differs between two outputs", "[CHAIN] A B",
     "Compares two outputs, folders or files, of hepreco or of another program that writes its columns. "
     "Order and numbering do not matter: tracks match by their hits, vertices by z, crystals by id. "
     "Of two dumps, it names the first stage, event and object that differ.\vExamples:\n"
     "  hepreco compare cpu gpu\n"
     "  hepreco compare theirs.csv.gz out --sigmas 0.05\n"
     "  hepreco compare theirs.csv.gz out --sigmas 0.05 --relative chi2=0.1 --ignore debug\n\n"
     "Exit status: 0 they agree, 1 they differ, 2 they cannot be compared, 3 they agree but for refused "
     "events."},
    0,
    flags,
    compare};

/* `hepreco compare`. */
#include "cli/flags.h"
#include "cli/messages.h"
#include "tools/compare/comparison.h"

#include <string.h>

typedef struct {
    hr_comparison_request request;
    bool json;
} settings;

/* The first are in the order of hr_measure. */
enum {
    MEASURE = 256,
    UNMATCHED = MEASURE + HR_N_MEASURES,
    OUTLIERS,
    IGNORE,
    STAGE,
    KEY,
    WINDOW,
    EVENTS,
    COLUMNS,
    SHOW,
    JSON
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Tolerances. A value passes if it is equal, or within any of these:", 1},
    {"ulps", MEASURE + HR_ULPS, "[COLUMN=]N", 0, "floats between the two", 1},
    {"sigmas", MEASURE + HR_SIGMAS, "[COLUMN=]X", 0,
     "times its error, which then alone judges a value that has one. Of the rest, chi2, errors and covariances may "
     "differ by 1%, and others by 1e-4, unless you give another tolerance",
     1},
    {"relative", MEASURE + HR_RELATIVE, "[COLUMN=]X", 0, "times the larger of the two", 1},
    {"absolute", MEASURE + HR_ABSOLUTE, "[COLUMN=]X", 0, "in the column's unit", 1},
    {NULL, 0, NULL, 0, "A stage passes with up to this fraction of its objects:", 2},
    {"outliers", OUTLIERS, "F", 0, "beyond the tolerances (default: 0)", 2},
    {"unmatched", UNMATCHED, "F", 0, "missing or extra (default: 0)", 2},
    {NULL, 0, NULL, 0, "What is compared:", 3},
    {"stage", STAGE, "STAGE", 0, "only this table", 3},
    {"ignore", IGNORE, "COLUMN,...", 0, "not these columns", 3},
    {"events", EVENTS, "same|common|all", 0, "if one side lacks an event: refuse, leave it out, or count its objects",
     3},
    {"columns", COLUMNS, "nested|common", 0,
     "columns that one side lacks pass if it lacks no measured value and has none of its own (default), or always", 3},
    {"key", KEY, "COLUMN,...", 0, "match rows by these columns, in any table", 3},
    {"window", WINDOW, "CM", 0, "vertices and hits further apart do not match (default: 0.1)", 3},
    {NULL, 0, NULL, 0, "The report:", 4},
    {"show", SHOW, "N", 0, "examples of each kind in each stage (default: 2)", 4},
    {"json", JSON, NULL, 0, "print it as JSON", 4},
    {0}};

static void add_names(struct argp_state *state, const char **names, int most, char *list)
{
    int n = 0;
    while (names[n])
        n++;
    for (char *rest, *name = strtok_r(list, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        if (n == most)
            argp_failure(state, HR_EXIT_USAGE, 0, "more than %d columns are named", most);
        names[n++] = name;
    }
}

static void add_limit(struct argp_state *state, hr_tolerances *tolerances, hr_measure measure, char *text)
{
    if (tolerances->n_limits == HR_MAX_TOLERANCES)
        argp_failure(state, HR_EXIT_USAGE, 0, "there are more than %d tolerances", HR_MAX_TOLERANCES);
    char *equals = strchr(text, '='), flag[16];
    int n = tolerances->n_limits++;
    if (equals)
        *equals = '\0';
    tolerances->limits[n].column = equals ? text : NULL;
    tolerances->limits[n].measure = measure;
    snprintf(flag, sizeof flag, "--%s", hr_measure_names[measure]);
    hr_parse_flag_value(&(hr_option){flag, HR_DOUBLE, .unit = "", .greatest = 1e30}, equals ? equals + 1 : text,
                        &tolerances->limits[n].limit);
}

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    settings *chosen = state->input;
    hr_comparison_request *request = &chosen->request;
    hr_tolerances *tolerances = &request->tolerances;
    if (key >= MEASURE && key < MEASURE + HR_N_MEASURES)
        add_limit(state, tolerances, (hr_measure)(key - MEASURE), value);
    else if (key == UNMATCHED)
        hr_parse_flag_value(&(hr_option){"--unmatched", HR_DOUBLE, .unit = "", .greatest = 1}, value,
                            &tolerances->unmatched);
    else if (key == OUTLIERS)
        hr_parse_flag_value(&(hr_option){"--outliers", HR_DOUBLE, .unit = "", .greatest = 1}, value,
                            &tolerances->outliers);
    else if (key == SHOW)
        hr_parse_flag_value(&(hr_option){"--show", HR_INT, .unit = "", .greatest = 1e6}, value, &tolerances->n_shown);
    else if (key == WINDOW)
        hr_parse_flag_value(&(hr_option){"--window", HR_DOUBLE, .unit = "cm", .greatest = 1e4}, value,
                            &request->window);
    else if (key == EVENTS)
        hr_parse_flag_value(&(hr_option){"--events", HR_CHOICE, .unit = "same|common|all"}, value, &request->events);
    else if (key == COLUMNS)
        hr_parse_flag_value(&(hr_option){"--columns", HR_CHOICE, .unit = "nested|common"}, value, &request->columns);
    else if (key == IGNORE)
        add_names(state, request->ignored, HR_MAX_TOLERANCES, value);
    else if (key == KEY)
        add_names(state, request->keys, HR_MAX_KEYS, value);
    else if (key == STAGE)
        request->stage = value;
    else if (key == JSON)
        chosen->json = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int hr_compare_command(int argc, char **argv)
{
    static const struct argp parser = {
        options, parse_flag, "[CHAIN] A B",
        .doc = "Compares two outputs, folders or files, of hepreco or of another program that writes its columns. "
               "Order and numbering do not matter: tracks match by their hits, vertices by z, crystals by id. "
               "Of two dumps, it names the first stage, event and object that differ.\vExamples:\n"
               "  hepreco compare cpu gpu\n"
               "  hepreco compare theirs.csv.gz out --sigmas 0.05\n"
               "  hepreco compare theirs.csv.gz out --sigmas 0.05 --relative chi2=0.1 --ignore debug\n\n"
               "Exit status: 0 they agree, 1 they differ, 2 they cannot be compared, 3 they agree but for refused "
               "events."};
    settings chosen = {.request = {.window = 0.1, .tolerances.n_shown = 2}};
    const hr_frontend *chain;
    int first = hr_parse_flags(&parser, argc, argv, &chosen, &chain);
    if (chain && argc - first == 1) /* a folder with a chain's name */
        chain = NULL, first--;
    if (argc - first != 2) {
        hr_warn("compare needs two outputs, as in `hepreco compare cpu gpu`");
        return HR_EXIT_USAGE;
    }
    chosen.request.chain = chain ? chain->kind->name : NULL;
    chosen.request.paths[0] = argv[first];
    chosen.request.paths[1] = argv[first + 1];

    hr_error error = {0};
    json_t *result = json_object();
    hepreco_status status = hr_compare(&chosen.request, result, &error);
    bool passes = json_is_true(json_object_get(result, "passes"));
    bool has_refusals = json_array_size(json_object_get(result, "refused"));
    size_t i;
    json_t *note;
    json_array_foreach (json_object_get(result, "notes"), i, note)
        hr_note("%s", json_string_value(note));
    if (!status && chosen.json)
        status = hr_print_json(json_incref(result), &error);
    else if (!status)
        hr_print_comparison(result);
    json_decref(result);
    if (status)
        return hr_report(&error);
    return !passes ? HR_EXIT_DIFFERS : has_refusals ? HR_EXIT_REFUSED : HR_EXIT_DONE;
}

#include "cli/arguments.h"

#include "cli/messages.h"
#include "io/hdf5_files.h"
#include "io/record.h"

#include <argp.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Flags from SETTING on are the chain's options of the same names. */
enum {
    MODULES = 256,
    VERTICES,
    CONDITIONS,
    STOP_AFTER,
    SET,
    FORMAT,
    RESUME,
    REPEAT,
    RENUMBER,
    RAW,
    VALIDATE,
    EVENTS,
    SEED,
    SECONDS,
    JSON,
    HEPSCORE,
    SETTING
};
enum { RUN = HR_RECONSTRUCT | HR_BENCH, MAKE = RUN | HR_SIMULATE, ANY = MAKE | HR_SCORE | HR_LIST | HR_STUDY };

static const struct {
    int uses;
    bool is_special; /* only for the chains that list it */
    struct argp_option option;
} flags[] = {
    {HR_RECONSTRUCT | HR_SIMULATE, false, {"output", 'o', "DIR", 0, "write the tables to this folder", 1}},
    {HR_RECONSTRUCT | HR_SIMULATE, false, {"format", FORMAT, "csv|hdf5", 0, "their format", 1}},
    {RUN, false, {"stop-after", STOP_AFTER, "STAGE", 0, "end with this stage's table", 1}},
    {RUN, false, {"dump", SETTING, "STAGE|all", 0, "write these stages' tables too", 1}},
    {HR_RECONSTRUCT, false, {"resume", RESUME, NULL, 0, "go on where a stopped run of this command ended", 1}},
    {HR_RECONSTRUCT | HR_SIMULATE,
     false,
     {"repeat", REPEAT, "FILE", 0, "repeat the run of a run.json or an HDF5 table", 1}},
    {HR_RECONSTRUCT, false, {"renumber", RENUMBER, NULL, 0, "number the events of all inputs 0, 1, ...", 1}},
    {HR_RECONSTRUCT,
     true,
     {"validate", VALIDATE, NULL, 0, "check raw events against their folder's count files, with the preset reference",
      1}},
    {ANY, false, {"detector", SETTING + 1, "NAME|FILE", 0, "a built-in detector or a JSON description", 2}},
    {ANY, false, {"preset", SETTING + 2, "NAME", 0, "one of its sets of cuts (default: tuned, our best physics)", 2}},
    {MAKE | HR_STUDY, true, {"modules", MODULES, "FILE", 0, "pixel sensors' positions and axes", 2}},
    {RUN | HR_STUDY, true, {"fit", SETTING + 3, "broken-line|riemann", 0, "the pixel track fit", 2}},
    {RUN, true, {"vertices", VERTICES, "FILE", 0, "ITS collision vertices, in place of the vertexer's", 2}},
    {MAKE, true, {"conditions", CONDITIONS, "DIR", 0, "a folder of calibrations", 2}},
    {RUN, false, {"algebra", SETTING + 4, "inline|lapack", 0, "the fits' matrix algebra", 2}},
    {ANY, false, {"set", SET, "KEY=VALUE", 0, "any option that `hepreco options` lists", 2}},
    {MAKE | HR_STUDY, false, {"threads", SETTING + 5, "N", 0, "CPU threads (default: OpenMP's setting)", 3}},
    {RUN, false, {"device", SETTING + 6, "cpu|host|gpu[:N,...]", 0, "where the stages run", 3}},
    {RUN, false, {"isa", SETTING + 7, "auto|base|v3|v4", 0, "the CPU's instruction set", 3}},
    {RUN, false, {"batch", SETTING + 8, "N", 0, "events that a thread or stream takes at once", 3}},
    {RUN, false, {"max-memory", SETTING + 9, "BYTES", 0, "limit on the working memory, such as 2G", 3}},
    {HR_RECONSTRUCT | HR_SIMULATE | HR_STUDY,
     false,
     {"events", EVENTS, "N", 0, "events to simulate, or the most to read", 4}},
    {HR_BENCH, false, {"events", EVENTS, "N", 0, "events in a pass (default: enough to fill the processor)", 4}},
    {HR_BENCH, false, {"seconds", SECONDS, "S", 0, "repeat the pass for this long (default: 2)", 4}},
    {MAKE | HR_STUDY, false, {"seed", SEED, "N", 0, "of the simulation (default: 1)", 4}},
    {MAKE, true, {"raw", RAW, NULL, 0, "simulate raw data instead of hits", 4}},
    {RUN | HR_SCORE | HR_STUDY, false, {"json", JSON, NULL, 0, "print the report as JSON", 5}},
    {HR_BENCH, false, {"hepscore", HEPSCORE, NULL, 0, "print the summary of a HEPScore workload, as JSON", 5}},
    {ANY, false, {"quiet", 'q', NULL, 0, "print no notes and no progress", 5}},
    {ANY, false, {NULL, 'h', NULL, OPTION_HIDDEN, NULL, 5}},
};

static double parse_number(const char *flag, const char *text, double greatest, bool is_whole)
{
    hr_error error;
    double value;
    hr_option option = {flag, HR_DOUBLE, 0, NULL, "", "", 0, greatest};
    if (hr_parse_option(&option, text, &value, &error) ||
        (is_whole && value != trunc(value) &&
         hr_fail(&error, HEPRECO_ERR_USAGE, "%s must be a whole number, not %s", flag, text)))
        exit(hr_report(&error));
    return value;
}

static void add_setting(struct argp_state *state, const char *key, const char *value)
{
    hr_arguments *arguments = state->input;
    if (arguments->n_settings == HR_MAX_SETTINGS)
        argp_failure(state, HR_EXIT_USAGE, 0, "more than %d options are set", HR_MAX_SETTINGS);
    arguments->settings[arguments->n_settings].key = key;
    arguments->settings[arguments->n_settings++].value = value;
}

static void parse_setting(struct argp_state *state, const char *text)
{
    static char keys[HR_MAX_SETTINGS + 1][80];
    const char *equals = strchr(text, '=');
    if (!equals) {
        argp_failure(state, HR_EXIT_USAGE, 0, "--set needs KEY=VALUE, not '%s'", text);
        return;
    }
    char *key = keys[((hr_arguments *)state->input)->n_settings];
    snprintf(key, sizeof keys[0], "%.*s", (int)(equals - text), text);
    for (char *dash; (dash = strchr(key, '-'));)
        *dash = '_';
    add_setting(state, key, equals + 1);
}

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    hr_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        if (arguments->own_input)
            state->child_inputs[0] = arguments->own_input;
        break;
    case 'o':
        arguments->output = value;
        break;
    case 'q':
        hr_be_quiet();
        break;
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        break;
    case MODULES:
        arguments->modules = value;
        break;
    case VERTICES:
        arguments->vertices = value;
        break;
    case CONDITIONS:
        arguments->conditions = value;
        break;
    case STOP_AFTER:
        arguments->stop_after = value;
        break;
    case SET:
        parse_setting(state, value);
        break;
    case RESUME:
        arguments->resume = true;
        break;
    case REPEAT:
        arguments->repeat = value;
        break;
    case RENUMBER:
        arguments->renumber = true;
        break;
    case RAW:
        arguments->raw = true;
        break;
    case VALIDATE:
        arguments->validate = true;
        break;
    case JSON:
        arguments->json = true;
        break;
    case HEPSCORE:
        arguments->hepscore = true;
        break;
    case EVENTS:
        arguments->events = parse_number("--events", value, HR_MOST_EVENTS, true);
        break;
    case SEED:
        arguments->seed = parse_number("--seed", value, HR_GREATEST_SEED, true);
        break;
    case SECONDS:
        arguments->seconds = parse_number("--seconds", value, 1e6, false);
        break;
    case FORMAT:
        arguments->hdf5 = strcmp(value, "hdf5") == 0;
        if (!arguments->hdf5 && strcmp(value, "csv") != 0)
            argp_failure(state, HR_EXIT_USAGE, 0, "the format must be csv or hdf5, not '%s'", value);
        if (arguments->hdf5 && !hr_write_hdf5)
            argp_failure(state, HR_EXIT_USAGE, 0, "this build has no HDF5: configure with --with-hdf5");
        break;
    default:
        for (int i = 0; i < HR_COUNT(flags); i++)
            if (flags[i].option.key == key) {
                add_setting(state, key == SETTING + 9 ? "max_memory" : flags[i].option.name, value);
                return 0;
            }
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static bool takes(const hr_frontend *frontend, const char *flag)
{
    return !frontend || (frontend->flags && strstr(frontend->flags, flag));
}

/* A JSON file as the only input is a record too. */
static void repeat_record(hr_arguments *arguments, hr_use use)
{
    if (!arguments->repeat && arguments->n_inputs == 1 && fnmatch("*.json", arguments->inputs[0], 0) == 0) {
        arguments->repeat = arguments->inputs[0];
        arguments->n_inputs = 0;
    }
    hr_error error = {0};
    json_t *record = NULL;
    if (arguments->repeat && (hr_read_record(arguments->repeat, &record, &error) ||
                              hr_repeat_record(arguments, record, arguments->repeat,
                                               use == HR_SIMULATE ? "simulate" : "reconstruct", &error))) {
        json_decref(record);
        exit(hr_report(&error));
    }
    json_decref(record);
}

static void print_message(void *context, hr_severity severity, const char *text)
{
    (void)context;
    (severity == HR_WARNING ? hr_warn : hr_note)("%s", text);
}

void hr_parse_arguments(int argc, char **argv, hr_use use, const char *words, const char *about,
                        hr_arguments *arguments)
{
    hr_parse_own_arguments(argc, argv, use, words, about, NULL, NULL, arguments);
}

void hr_parse_own_arguments(int argc, char **argv, hr_use use, const char *words, const char *about,
                            const struct argp *own, void *own_input, hr_arguments *arguments)
{
    *arguments = (hr_arguments){
        .events = -1, .seed = -1, .seconds = 2, .own_input = own ? own_input : NULL, .listener = print_message};
    const hr_frontend *named = hr_find_frontend(argv[use != HR_RECONSTRUCT && argc > 1]);
    struct argp_option options[HR_COUNT(flags) + 1] = {0};
    for (int i = 0, n = 0; i < HR_COUNT(flags); i++)
        if (flags[i].uses & use && (!flags[i].is_special || takes(named, flags[i].option.name)))
            options[n++] = flags[i].option;

    static char program[64];
    snprintf(program, sizeof program, "hepreco %s", argv[0]);
    argv[0] = program;
    argp_err_exit_status = HR_EXIT_USAGE;
    int first;
    const struct argp_child children[] = {{own, 0, NULL, 0}, {0}};
    if (argp_parse(&(struct argp){options, parse_flag, words, about, children, NULL, NULL}, argc, argv, 0, &first,
                   arguments))
        exit(HR_EXIT_MACHINE);

    arguments->frontend = use == HR_RECONSTRUCT ? named : first < argc ? hr_find_frontend(argv[first]) : NULL;
    first += use != HR_RECONSTRUCT && arguments->frontend;
    arguments->inputs = argv + first;
    arguments->n_inputs = argc - first;
    if (!arguments->frontend && use & MAKE) {
        hr_warn("name a chain first, as in `%s pixel`; `hepreco --help` lists them", program);
        exit(HR_EXIT_USAGE);
    }
    if (use & (HR_RECONSTRUCT | HR_SIMULATE))
        repeat_record(arguments, use);
    /* Count files are pixeltrack-standalone's, so they are written and checked with its cuts. */
    if (arguments->validate || (use == HR_SIMULATE && arguments->raw && !arguments->record))
        hr_offer_setting(arguments, "preset", "reference");
    arguments->seed = arguments->seed < 0 ? 1 : arguments->seed;
    const char *special[][2] = {{"modules", arguments->modules},
                                {"vertices", arguments->vertices},
                                {"conditions", arguments->conditions},
                                {"raw", arguments->raw ? "" : NULL}};
    for (int i = 0; i < HR_COUNT(special); i++)
        if (special[i][1] && !takes(arguments->frontend, special[i][0])) {
            hr_warn("this chain takes no --%s", special[i][0]);
            exit(HR_EXIT_USAGE);
        }
}

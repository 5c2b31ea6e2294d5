/* `hepreco detector`, `options` and `devices`. */
#include "chain/detectors.h"
#include "cli/messages.h"
#include "io/task.h"

#include <argp.h>
#include <omp.h>
#include <string.h>

/* For a command with no flags. Returns the place of its first word. */
static int parse_words(int argc, char **argv, char *program, int most, const char *words, const char *about)
{
    int first = argc;
    argv[0] = program;
    argp_err_exit_status = HR_EXIT_USAGE;
    argp_parse(&(struct argp){.args_doc = words, .doc = about}, argc, argv, 0, most && argc <= most + 1 ? &first : NULL,
               NULL);
    return first;
}

int hr_detector_command(int argc, char **argv)
{
    int first = parse_words(argc, argv, "hepreco detector", 1, "[NAME]",
                            "Lists the built-in detectors, or prints the JSON description of one.\vExample:\n"
                            "  hepreco detector phase1 > mine.json && hepreco pixel --detector mine.json");
    if (first < argc && !hr_builtin_description(argv[first])) {
        hr_warn("there is no built-in detector '%s'; `hepreco detector` lists them", argv[first]);
        return HR_EXIT_USAGE;
    }
    if (first < argc)
        fputs(hr_builtin_description(argv[first]), stdout);
    for (const hr_builtin_detector *detector = hr_builtin_detectors; first == argc && detector->name; detector++) {
        json_t *root = json_loads((const char *)detector->text, 0, NULL), *changes;
        const char *chain = "", *about = "", *preset;
        json_unpack(root, "{s?s s?s}", "chain", &chain, "about", &about);
        printf("%-10s %-6s %s\n%18spresets: tuned, reference", detector->name, chain, about, "");
        json_object_foreach (json_object_get(root, "presets"), preset, changes)
            if (strcmp(preset, "tuned") != 0 && strcmp(preset, "reference") != 0)
                printf(", %s", preset);
        putchar('\n');
        json_decref(root);
    }
    return HR_EXIT_DONE;
}

static void list_options(const char *title, const char *chain, const hr_option *option, const json_t *defaults)
{
    if (!option || !option->key)
        return;
    printf("%s%s\n  %-26s %-12s %-12s %s\n", title, chain, "KEY", "DEFAULT", "UNIT", "MEANING");
    for (; option->key; option++) {
        const json_t *own = json_object_get(defaults, option->key);
        char text[200] = "";
        if (own && !json_is_string(own))
            json_dumpb(own, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
        const char *value = json_is_string(own) ? json_string_value(own) : own ? text : option->fallback;
        printf("  %-26s %-12s %-12s %s\n", option->key, value && value[0] ? value : "-",
               option->unit[0] ? option->unit : "-", option->meaning);
    }
    putchar('\n');
}

static hepreco_status list_chain(const hr_arguments *arguments, hr_error *error)
{
    const hr_frontend *frontend = arguments->frontend;
    hr_task task;
    hepreco_status status = hr_open_task(&task, arguments, true, true, error);
    status = status ? status : hr_prepare_task(&task, error);
    if (!status) {
        const char *name = frontend->kind->name;
        list_options("Options of ", name, frontend->kind->options,
                     json_object_get(task.session.chain->description, "settings"));
        list_options("Simulation of ", name, frontend->simulator ? frontend->simulator->options : NULL, NULL);
        list_options("Scores of ", name, frontend->scorer ? frontend->scorer->options : NULL, NULL);
    }
    hr_close_task(&task);
    return status;
}

int hr_options_command(int argc, char **argv)
{
    hr_arguments arguments;
    hr_parse_arguments(argc, argv, HR_LIST, "[CHAIN]",
                       "Lists the keys of --set, with the defaults of a detector and a preset.\vExample:\n"
                       "  hepreco options pixel --detector trackml",
                       &arguments);
    if (arguments.n_inputs || (arguments.n_settings && !arguments.frontend)) {
        hr_warn("options takes the name of a chain, as in `hepreco options pixel --detector trackml`");
        return HR_EXIT_USAGE;
    }
    const hr_frontend *chosen = arguments.frontend;
    hr_error error;
    for (const hr_frontend *const *frontend = hr_frontends; *frontend; frontend++) {
        arguments.frontend = *frontend;
        if ((!chosen || chosen == *frontend) && list_chain(&arguments, &error))
            return hr_report(&error);
    }
    list_options("Options of ", "every chain", hr_common_options, NULL);
    return HR_EXIT_DONE;
}

int hr_devices_command(int argc, char **argv)
{
    parse_words(argc, argv, "hepreco devices", 0, NULL, "Lists the values of --device that work here.");
    printf("cpu     %d threads; instruction sets", omp_get_max_threads());
    static const char *const sets[] = {[HR_ISA_BASE] = "base", [HR_ISA_V3] = "v3", [HR_ISA_V4] = "v4"};
    for (hr_isa isa = HR_ISA_BASE; isa <= HR_ISA_V4; isa++)
        if (hr_cpu_backend(isa))
            printf(" %s", sets[isa]);
    const hr_backend *best = hr_cpu_backend(HR_ISA_AUTO);
    printf("\n        built with %s\n", best ? best->build : "--with-isa=native, on another kind of processor");

    const hr_backend *backend;
    hr_error error;
    if (hr_load_device_backend(&backend, &error)) {
        printf("no device: %s\n", error.message);
        return HR_EXIT_DONE;
    }
    bool is_gpu = strcmp(backend->name, "gpu") == 0;
    int n_working = 0;
    for (int device = 0; device < (is_gpu ? backend->calls->count() : 1); device++) {
        if (!backend->calls->works(device))
            continue;
        n_working++;
        if (is_gpu)
            printf("gpu:%d\n", device);
        else
            puts("host    the device code, run on the CPU");
    }
    if (!n_working)
        puts("no device: OpenMP finds none that runs this build's code");
    printf("        built with %s\n", backend->build);
    return HR_EXIT_DONE;
}

/* `hepreco detector`, `options` and `devices`. */
#include "chain/detectors.h"
#include "core/job_limits.h"
#include "io/chain_setup.h"
#include "tools/command.h"

#include <string.h>

static void list_detector(const hepreco_request *request, const hr_builtin_detector *detector)
{
    json_t *root = json_loads((const char *)detector->text, 0, NULL), *changes;
    FILE *text = request->result->text;
    const char *chain = "", *about = "", *name = detector->name, *preset;
    json_unpack(root, "{s?s s?s s?s}", "chain", &chain, "about", &about, "name", &name);
    if (request->tools && strcmp(request->tools->kind->name, chain) != 0) {
        json_decref(root);
        return;
    }
    json_t *presets = json_pack("[ss]", "tuned", "reference");
    fprintf(text, "%-10s %-7s %s\n%19spresets: tuned, reference", name, chain, about, "");
    json_object_foreach (json_object_get(root, "presets"), preset, changes)
        if (strcmp(preset, "tuned") != 0 && strcmp(preset, "reference") != 0) {
            fprintf(text, ", %s", preset);
            json_array_append_new(presets, json_string(preset));
        }
    fputc('\n', text);
    json_object_set_new(request->result->json, detector->name,
                        json_pack("{ss ss so}", "chain", chain, "about", about, "presets", presets));
    json_decref(root);
}

static hepreco_status show_detectors(hepreco_request *request, hr_error *error)
{
    if (request->n_inputs > 1)
        return hr_fail(error, HEPRECO_ERR_USAGE, "detector takes a chain and one name at most");
    const char *chain = request->tools ? request->tools->kind->name : "";
    const char *name = request->n_inputs ? request->inputs[0] : chain; /* a detector may have its chain's name */
    const char *description = hr_description_for(chain, name);
    if (!description && request->n_inputs == 0) {
        HR_TRY(hr_give_result(request, json_object(), HEPRECO_DONE, error));
        for (const hr_builtin_detector *detector = hr_builtin_detectors; detector->name; detector++)
            list_detector(request, detector);
        return HEPRECO_OK;
    }
    if (!description)
        return hr_fail(error, HEPRECO_ERR_USAGE, "there is no built-in detector '%s'; `hepreco detector` lists them",
                       name);
    for (const hr_chain_tools *const *other = hr_all_chain_tools; *other && !request->tools; other++)
        if (hr_description_for((*other)->kind->name, name) != description)
            hr_tell(request, HEPRECO_NOTE, "another chain has its own description of it: `hepreco detector %s %s`",
                    (*other)->kind->name, name);
    fputs(description, request->result->text);
    return hr_give_result(request, json_loads(description, 0, NULL), HEPRECO_DONE, error);
}

const hr_command hr_detector_command = {
    {"detector", "list the built-in detectors, or print one", "[CHAIN] [NAME]",
     "Lists the built-in detectors, or prints the JSON description of one.\vExamples:\n"
     "  hepreco detector phase1 > mine.json && hepreco pixel --detector mine.json\n"
     "  hepreco detector tracker trackml"},
    .run = show_detectors};

static void list_options(const hr_result *result, const char *title, const char *chain, const hr_option *option,
                         const json_t *defaults)
{
    if (!option || !option->key)
        return;
    fprintf(result->text, "%s of %s\n  %-26s %-12s %-12s %s\n", title, chain, "KEY", "DEFAULT", "UNIT", "MEANING");
    for (; option->key; option++) {
        const json_t *own = json_object_get(defaults, option->key);
        char text[200] = "";
        if (own && !json_is_string(own))
            json_dumpb(own, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
        const char *value = json_is_string(own) ? json_string_value(own) : own ? text : option->fallback;
        fprintf(result->text, "  %-26s %-12s %-12s %s\n", option->key, value && value[0] ? value : "-",
                option->unit[0] ? option->unit : "-", option->meaning);
        json_array_append_new(result->json,
                              json_pack("{ss ss ss ss? ss ss}", "chain", chain, "group", title, "key", option->key,
                                        "default", value, "unit", option->unit, "meaning", option->meaning));
    }
    fputc('\n', result->text);
}

static hepreco_status list_chain(const hepreco_request *request, hr_error *error)
{
    const hr_chain_tools *tools = request->tools;
    hr_chain_setup setup;
    hepreco_status status = hr_open_setup(&setup, request, true, true, error);
    status = status ? status : hr_prepare_setup(&setup, error);
    if (!status) {
        const char *name = tools->kind->name;
        list_options(request->result, "Options", name, tools->kind->options,
                     json_object_get(setup.chain->description, "settings"));
        list_options(request->result, "Simulation", name, tools->simulator ? tools->simulator->options : NULL, NULL);
        list_options(request->result, "Scores", name, tools->scorer ? tools->scorer->options : NULL, NULL);
    }
    hr_close_setup(&setup);
    return status;
}

static hepreco_status show_options(hepreco_request *request, hr_error *error)
{
    const hr_chain_tools *chosen = request->tools;
    if (request->n_inputs || (request->settings.n && !chosen))
        return hr_fail(error, HEPRECO_ERR_USAGE,
                       "options takes the name of a chain, as in `hepreco options pixel --detector trackml`");
    HR_TRY(hr_give_result(request, json_array(), HEPRECO_DONE, error));
    for (const hr_chain_tools *const *tools = hr_all_chain_tools; *tools; tools++) {
        request->tools = *tools;
        if (!chosen || chosen == *tools)
            HR_TRY(list_chain(request, error));
    }
    list_options(request->result, "Options", "every chain", hr_common_options, NULL);
    return HEPRECO_OK;
}

const hr_command hr_options_command = {
    {"options", "list the keys of --set", "[CHAIN]",
     "Lists the keys of --set, with the defaults of a detector and a preset.\vExample:\n"
     "  hepreco options pixel --detector trackml"},
    HR_LIST_OPTIONS,
    .run = show_options};

static void list_offload_devices(FILE *text, json_t *devices)
{
    const hr_backend *backend;
    hr_error error;
    if (hr_load_device_backend(&backend, &error)) {
        fprintf(text, "no device: %s\n", error.message);
        return;
    }
    bool is_gpu = strcmp(backend->name, "gpu") == 0;
    int n_working = 0;
    for (int device = 0; device < (is_gpu ? backend->calls->count() : 1); device++) {
        if (!backend->calls->works(device))
            continue;
        n_working++;
        json_array_append_new(devices, is_gpu ? json_sprintf("gpu:%d", device) : json_string("host"));
        if (is_gpu)
            fprintf(text, "gpu:%d\n", device);
        else
            fputs("host    the device code, run on the CPU\n", text);
    }
    if (!n_working)
        fputs("no device: OpenMP finds none that runs this build's code\n", text);
    fprintf(text, "        built with %s\n", backend->build);
}

static hepreco_status show_devices(hepreco_request *request, hr_error *error)
{
    static const char *const names[] = {
        [HR_ISA_BASE] = "base", [HR_ISA_V3] = "v3", [HR_ISA_V4] = "v4", [HR_ISA_NEON] = "neon"};
    if (request->n_inputs)
        return hr_fail(error, HEPRECO_ERR_USAGE, "devices takes no argument");
    FILE *text = request->result->text;
    json_t *sets = json_array(), *devices = json_pack("[s]", "cpu");
    fprintf(text, "cpu     %d threads; instruction sets", hr_default_threads());
    for (hr_isa isa = HR_ISA_BASE; isa <= HR_ISA_NEON; isa++)
        if (hr_cpu_backend(isa)) {
            fprintf(text, " %s", names[isa]);
            json_array_append_new(sets, json_string(names[isa]));
        }
    const hr_backend *best = hr_cpu_backend(HR_ISA_AUTO);
    fprintf(text, "\n        built with %s\n", best ? best->build : "--with-isa=native, on another kind of processor");
    list_offload_devices(text, devices);
    return hr_give_result(
        request, json_pack("{si so so}", "threads", hr_default_threads(), "instruction_sets", sets, "devices", devices),
        HEPRECO_DONE, error);
}

const hr_command hr_devices_command = {
    {"devices", "list the processors that this build can use", "", "Lists the values of --device that work here."},
    .run = show_devices};

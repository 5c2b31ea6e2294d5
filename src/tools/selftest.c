/* `hepreco selftest`: runs the chains on simulated events, and holds each stage's checksum to a reference. */
#include "cli/flags.h"
#include "cli/messages.h"
#include "io/save.h"
#include "io/source.h"
#include "tools/assets.h"
#include "tools/checksum.h"
#include "tools/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Words after `hepreco`. Together they take every fit and each chain's variants. */
static const char *const cases[] = {
    "pixel --events 2",
    "pixel --events 2 --preset reference",
    "pixel --events 2 --fit riemann --set pileup=10 --set keep_rejected=true",
    "pixel --events 2 --fit riemann --preset reference --set pileup=10",
    "pixel --events 2 --preset cmssw-2024-triplets --set pileup=10",
    "pixel --events 1 --detector phase2 --set pileup=10",
    "pixel --events 2 --raw --set pileup=10",
    "its --events 1 --set rofs=20",
    "its --events 1 --preset reference --set rofs=20",
    "its --events 1 --set collision=central --set rofs=3 --set density=200",
    "its --events 1 --preset o2-2025 --set rofs=10 --set delta_rof=1",
    "ecal --events 1 --set occupancy=0.1",
    "ecal --events 1 --set occupancy=0.03 --set timing=cross-correlation --set amplitude_error=true",
};

enum { MOST_WORDS = 64, DEVICE = 256, ISA, THREADS, BATCH, SET, REFERENCE, RECORD, JSON };

typedef struct {
    char *words[MOST_WORDS]; /* the user's flags, which each case gets */
    int n_words;
    const char *reference, *record;
    bool json;
} settings;

static const struct argp_option options[] = {
    {"device", DEVICE, "cpu|host|gpu[:N,...]", 0, "where the stages run", 1},
    {"isa", ISA, "auto|base|v3|v4|neon", 0, "the CPU's instruction set", 1},
    {"threads", THREADS, "N", 0, "CPU threads (default: OpenMP's setting)", 1},
    {"batch", BATCH, "N", 0, "events that a thread or stream takes at once", 1},
    {"set", SET, "KEY=VALUE", 0, "an option, such as team_size", 1},
    {"reference", REFERENCE, "FILE", 0, "use these checksums, not the built-in ones", 2},
    {"record", RECORD, "FILE", 0, "check nothing, and write this build's checksums", 2},
    {"json", JSON, NULL, 0, "print the report as JSON", 2},
    {0}};

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    static char *const passed_on[] = {"--device", "--isa", "--threads", "--batch", "--set"};
    settings *chosen = state->input;
    if (key >= DEVICE && key <= SET) {
        if (chosen->n_words == MOST_WORDS)
            argp_failure(state, HR_EXIT_USAGE, 0, "there are more than %d options", MOST_WORDS / 2);
        chosen->words[chosen->n_words++] = passed_on[key - DEVICE];
        chosen->words[chosen->n_words++] = value;
    } else if (key == REFERENCE)
        chosen->reference = value;
    else if (key == RECORD)
        chosen->record = value;
    else if (key == JSON)
        chosen->json = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

typedef struct {
    hr_arguments arguments;
    hr_task task;
    hr_event_source source;
    hr_chunk chunk;
    json_t *sums, *outcome;
} trial;

static void add_sum(json_t *sums, const char *name, const hepreco_table *table)
{
    char text[64];
    snprintf(text, sizeof text, "%08" PRIx32 " in %" PRId64 " rows", hr_checksum(0, table, table->n_events),
             table->n_rows);
    json_object_set_new(sums, name, json_string(text));
}

/* With dumps a chain writes more and may take other paths, so it runs with and without. */
static hepreco_status sum_stages(trial *run, hr_error *error)
{
    hr_task *task = &run->task;
    HR_TRY(hr_open_task(task, &run->arguments, true, false, error));
    hepreco_chain *chain = task->session.chain;
    HR_TRY(hr_chain_status(chain, hepreco_set(chain, "dump", "all"), error));
    HR_TRY(hr_open_source(&run->source, task, error));
    run->source.chunk_weight = INT64_MAX;
    HR_TRY(hr_next_chunk(&run->source, &run->chunk, error));
    json_object_set_new(run->outcome, "backend", json_string(hepreco_backend(chain)));
    json_object_set_new(run->outcome, "build", json_string(chain->backend->build));
    char name[100];
    for (int t = 0; t < task->kind->n_tables; t++) {
        const hr_frame *input = hr_chunk_input(task, &run->chunk, t);
        snprintf(name, sizeof name, "simulated %s", task->kind->tables[t].name);
        if (input)
            add_sum(run->sums, name, &input->table);
    }
    for (int has_dumps = 1; has_dumps >= 0; has_dumps--) {
        HR_TRY(hr_run_chunk(&run->source, &run->chunk, error));
        hr_report_refusals(task);
        for (int t = 0; t < task->kind->n_tables; t++) {
            snprintf(name, sizeof name, "%s%s", task->kind->tables[t].name, has_dumps ? "" : " without dumps");
            if (chain->outputs[t])
                add_sum(run->sums, name, chain->outputs[t]);
        }
        HR_TRY(hr_chain_status(chain, hepreco_set(chain, "dump", NULL), error));
    }
    return HEPRECO_OK;
}

static hepreco_status run_case(const char *command, const settings *chosen, json_t *sums, json_t *outcome,
                               hr_error *error)
{
    char text[256], *words[2 * MOST_WORDS + 1] = {0};
    int n = 0;
    snprintf(text, sizeof text, "%s", command);
    for (char *rest, *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[n++] = word;
    for (int i = 0; i < chosen->n_words; i++)
        words[n++] = chosen->words[i];
    trial run = {.sums = sums, .outcome = outcome};
    hr_parse_arguments(n, words, HR_RECONSTRUCT, "", "", &run.arguments);
    hepreco_status status = sum_stages(&run, error);
    hr_free_chunk(&run.chunk);
    hr_close_source(&run.source);
    hr_close_task(&run.task);
    return status;
}

/* The first of the reference's stages that this run lacks or has otherwise, else the first that only this run has. */
static const char *first_difference(json_t *expected, json_t *found)
{
    const char *stage;
    json_t *sum;
    json_object_foreach (expected, stage, sum)
        if (!json_equal(sum, json_object_get(found, stage)))
            return stage;
    json_object_foreach (found, stage, sum)
        if (!json_object_get(expected, stage))
            return stage;
    return NULL;
}

static void judge(json_t *outcome, json_t *expected, json_t *found, bool prints)
{
    const char *command = hr_json_string(outcome, "case"), *stage = first_difference(expected, found);
    json_object_set_new(outcome, "passes", json_boolean(!stage));
    json_object_set_new(outcome, "first_difference",
                        stage ? json_pack("{ss sO? sO?}", "stage", stage, "expected", json_object_get(expected, stage),
                                          "found", json_object_get(found, stage))
                              : json_null());
    if (prints)
        printf("%-7s %s\n", stage ? "DIFFERS" : "same", command);
    if (prints && stage)
        printf("        first in the stage %s: %s, and the reference has %s\n", stage,
               json_object_get(found, stage) ? hr_json_string(found, stage) : "nothing",
               json_object_get(expected, stage) ? hr_json_string(expected, stage) : "nothing");
    fflush(stdout);
}

static void print_verdict(const json_t *outcomes, const json_t *failed)
{
    const json_t *first = json_array_get(outcomes, 0);
    printf("\ncode path %s, built with %s\n", hr_json_string(first, "backend"), hr_json_string(first, "build"));
    if (!failed) {
        puts("Every stage gives the reference bits.");
        return;
    }
    printf("These are not the reference bits, first in the stage %s. To find the object, run\n"
           "  hepreco %s --dump all -o DIR\n"
           "with the same flags here, and on a processor or build that passes; then `hepreco compare` the two.\n",
           hr_json_string(json_object_get(failed, "first_difference"), "stage"), hr_json_string(failed, "case"));
}

static hepreco_status load_reference(const char *path, json_t **reference, hr_error *error)
{
    json_error_t fault;
    *reference = path ? json_load_file(path, 0, &fault) : json_loads(hr_asset("selftest.json"), 0, &fault);
    if (!*reference && fault.line < 0)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s", fault.text);
    if (!*reference)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s, line %d: %s", fault.source, fault.line, fault.text);
    return HEPRECO_OK;
}

typedef struct {
    json_t *reference, *found, *outcomes;
    const json_t *failed; /* the first such outcome */
} results;

static bool write_checksums(FILE *file, const void *sums) { return json_dumpf(sums, file, JSON_INDENT(2)) == 0; }

static hepreco_status run_cases(const settings *chosen, const hr_frontend *only, results *all, hr_error *error)
{
    if (!chosen->record)
        HR_TRY(load_reference(chosen->reference, &all->reference, error));
    for (int i = 0; i < HR_COUNT(cases); i++) {
        if (only && strncmp(cases[i], only->kind->name, strlen(only->kind->name)) != 0)
            continue;
        json_t *expected = json_object_get(all->reference, cases[i]);
        if (!chosen->record && !json_is_object(expected))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s lacks the case '%s': is it another version's?",
                           chosen->reference ? chosen->reference : "the built-in reference", cases[i]);
        if (json_object_set_new(all->found, cases[i], json_object()) ||
            json_array_append_new(all->outcomes, json_pack("{ss}", "case", cases[i])))
            return hr_out_of_memory(error);
        json_t *sums = json_object_get(all->found, cases[i]),
               *outcome = json_array_get(all->outcomes, json_array_size(all->outcomes) - 1);
        HR_TRY(run_case(cases[i], chosen, sums, outcome, error));
        if (!chosen->record)
            judge(outcome, expected, sums, !chosen->json);
        if (!all->failed && json_is_false(json_object_get(outcome, "passes")))
            all->failed = outcome;
    }
    if (chosen->record)
        return hr_save_file(chosen->record, " rows\"", NULL, write_checksums, all->found, error);
    if (chosen->json)
        return hr_print_json(
            json_pack("{ss sb sO}", "hepreco", hepreco_version(), "passes", !all->failed, "cases", all->outcomes),
            error);
    print_verdict(all->outcomes, all->failed);
    return HEPRECO_OK;
}

int hr_selftest_command(int argc, char **argv)
{
    static const struct argp parser = {
        options, parse_flag, "[CHAIN]",
        .doc = "Shows that this build, on this CPU or GPU, gives the reference bits in every stage, or names the first "
               "stage that does not. It simulates its own events.\vExamples:\n"
               "  hepreco selftest\n"
               "  hepreco selftest its --device gpu\n\n"
               "Exit status: 0 the same bits, 1 others."};
    settings chosen = {0};
    const hr_frontend *only;
    int first = hr_parse_flags(&parser, argc, argv, &chosen, &only);
    if (first < argc) {
        hr_warn("selftest takes the name of a chain at most, not '%s'", argv[first]);
        return HR_EXIT_USAGE;
    }
    results all = {.found = json_object(), .outcomes = json_array()};
    hr_error error = {0};
    hepreco_status status = run_cases(&chosen, only, &all, &error);
    bool differs = all.failed;
    json_decref(all.reference);
    json_decref(all.found);
    json_decref(all.outcomes);
    return status ? hr_report(&error) : differs ? HR_EXIT_DIFFERS : HR_EXIT_DONE;
}

/* `hepreco selftest`: runs the chains on simulated events, and holds each stage's checksum to a reference. */
#include "io/fingerprint.h"
#include "io/record.h"
#include "io/save.h"
#include "io/source.h"
#include "tools/command.h"

#include <inttypes.h>
#include <string.h>

static void add_sum(json_t *sums, const char *name, const hepreco_table *table)
{
    char text[64];
    snprintf(text, sizeof text, "%08" PRIx32 " in %" PRId64 " rows", hr_checksum(0, table, table->n_events),
             table->n_rows);
    json_object_set_new(sums, name, json_string(text));
}

/* With dumps a chain writes more and may take other paths, so it runs with and without. */
static hepreco_status sum_stages(hr_source *source, const hepreco_request *request, json_t *sums, json_t *outcome,
                                 hr_error *error)
{
    hr_chain_setup *setup = &source->setup;
    HR_TRY(hr_open_setup(setup, request, true, false, error));
    hepreco_chain *chain = setup->chain;
    HR_TRY(hr_chain_status(chain, hepreco_set(chain, "dump", "all"), error));
    HR_TRY(hr_open_source(&source->events, setup, error));
    source->events.chunk_weight = INT64_MAX;
    HR_TRY(hr_next_chunk(&source->events, &source->chunk, error));
    json_object_set_new(outcome, "backend", json_string(hepreco_backend(chain)));
    json_object_set_new(outcome, "build", json_string(chain->backend->build));
    char name[100];
    for (int t = 0; t < setup->kind->n_tables; t++) {
        const hr_frame *input = hr_chunk_input(setup, &source->chunk, t);
        snprintf(name, sizeof name, "simulated %s", setup->kind->tables[t].name);
        if (input)
            add_sum(sums, name, &input->table);
    }
    for (int has_dumps = 1; has_dumps >= 0; has_dumps--) {
        HR_TRY(hr_run_chunk(&source->events, &source->chunk, error));
        if (chain->error.status == HEPRECO_ERR_REFUSED)
            hr_tell(setup->request, HEPRECO_WARNING, "%s", chain->error.message);
        for (int t = 0; t < setup->kind->n_tables; t++) {
            snprintf(name, sizeof name, "%s%s", setup->kind->tables[t].name, has_dumps ? "" : " without dumps");
            if (chain->outputs[t])
                add_sum(sums, name, chain->outputs[t]);
        }
        HR_TRY(hr_chain_status(chain, hepreco_set(chain, "dump", NULL), error));
    }
    return HEPRECO_OK;
}

/* The case's flags, and then the user's. A word that does not start with "--" is the value of the flag before it. */
static hepreco_status ask_for_case(hepreco_request *asked, const char *flags, const hepreco_request *users)
{
    char text[256], *rest, *flag;
    snprintf(text, sizeof text, "%s", flags);
    for (char *word = strtok_r(text, " ", &rest); (flag = word);) {
        word = strtok_r(NULL, " ", &rest);
        bool has_value = word && word[0] != '-';
        HR_TRY(hepreco_request_set(asked, flag + strlen("--"), has_value ? word : "true"));
        word = has_value ? strtok_r(NULL, " ", &rest) : word;
    }
    for (int i = 0; i < users->settings.n; i++)
        HR_TRY(hepreco_request_set(asked, users->settings.at[i].key, users->settings.at[i].value));
    hepreco_request_listen(asked, users->listener, users->listener_context);
    return HEPRECO_OK;
}

static hepreco_status run_case(const char *chain, const char *flags, const hepreco_request *users, json_t *sums,
                               json_t *outcome, hr_error *error)
{
    hepreco_request *asked;
    if (hepreco_request_create(&asked, chain))
        return hr_out_of_memory(error);
    hepreco_request request = {0};
    hr_source source = {0};
    hepreco_status status = ask_for_case(asked, flags, users);
    *error = asked->result->error;
    status = status ? status : hr_read_request(&request, asked, &hr_reconstruct_command, error);
    status = status ? status : sum_stages(&source, &request, sums, outcome, error);
    hr_free_source(&source);
    hr_forget_record(&request);
    hepreco_request_destroy(asked);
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

static void judge(FILE *text, json_t *outcome, json_t *expected, json_t *found)
{
    const char *command = hr_json_string(outcome, "case"), *stage = first_difference(expected, found);
    json_object_set_new(outcome, "passes", json_boolean(!stage));
    json_object_set_new(outcome, "first_difference",
                        stage ? json_pack("{ss sO? sO?}", "stage", stage, "expected", json_object_get(expected, stage),
                                          "found", json_object_get(found, stage))
                              : json_null());

    fprintf(text, "%-7s %s\n", stage ? "DIFFERS" : "same", command);
    if (stage)
        fprintf(text, "        first in the stage %s: %s, and the reference has %s\n", stage,
                json_object_get(found, stage) ? hr_json_string(found, stage) : "nothing",
                json_object_get(expected, stage) ? hr_json_string(expected, stage) : "nothing");
}

static void print_verdict(FILE *text, const json_t *outcomes, const json_t *failed)
{
    const json_t *first = json_array_get(outcomes, 0);
    fprintf(text, "\ncode path %s, built with %s\n", hr_json_string(first, "backend"), hr_json_string(first, "build"));
    if (!failed) {
        fputs("Every stage gives the reference bits.\n", text);
        return;
    }
    fprintf(text,
            "These are not the reference bits, first in the stage %s. To find the object, run\n"
            "  hepreco %s --dump all -o DIR\n"
            "with the same flags here, and on a processor or build that passes; then `hepreco compare` the two.\n",
            hr_json_string(json_object_get(failed, "first_difference"), "stage"), hr_json_string(failed, "case"));
}

typedef struct {
    json_t *reference, *found, *outcomes;
    const json_t *failed; /* the first such outcome */
} results;

static bool write_checksums(FILE *file, const void *sums) { return json_dumpf(sums, file, JSON_INDENT(2)) == 0; }

static hepreco_status run_chain(const hepreco_request *request, const hr_chain_tools *tools, results *all,
                                hr_error *error)
{
    const char *reference = hr_flag_value(request, "reference");
    for (const char *const *flags = tools->selftest_cases; flags && *flags; flags++) {
        HR_TRY(hr_tell_progress(request, "cases", (int64_t)json_array_size(all->outcomes), 0, error));
        char name[256];
        snprintf(name, sizeof name, "%s %s", tools->kind->name, *flags);
        json_t *expected = json_object_get(all->reference, name);
        if (all->reference && !json_is_object(expected))
            return hr_fail(error, HEPRECO_ERR_INPUT, "%s lacks the case '%s': is it another version's?",
                           reference ? reference : "the built-in reference", name);
        if (json_object_set_new(all->found, name, json_object()) ||
            json_array_append_new(all->outcomes, json_pack("{ss}", "case", name)))
            return hr_out_of_memory(error);
        json_t *sums = json_object_get(all->found, name),
               *outcome = json_array_get(all->outcomes, json_array_size(all->outcomes) - 1);
        HR_TRY(run_case(tools->kind->name, *flags, request, sums, outcome, error));
        if (all->reference)
            judge(request->result->text, outcome, expected, sums);
        if (!all->failed && json_is_false(json_object_get(outcome, "passes")))
            all->failed = outcome;
    }
    return HEPRECO_OK;
}

static hepreco_status run_chains(const hepreco_request *request, results *all, hr_error *error)
{
    const char *record = hr_flag_value(request, "record"), *reference = hr_flag_value(request, "reference");
    if (!record && reference)
        HR_TRY(hr_load_json(reference, &all->reference, error));
    else if (!record && !(all->reference = json_loads(hr_asset("selftest.json"), 0, NULL)))
        return hr_out_of_memory(error);
    for (const hr_chain_tools *const *tools = hr_all_chain_tools; *tools; tools++)
        if (!request->tools || request->tools == *tools)
            HR_TRY(run_chain(request, *tools, all, error));
    if (record)
        return hr_save_file(record, " rows\"", NULL, write_checksums, all->found, error);
    print_verdict(request->result->text, all->outcomes, all->failed);
    return hr_give_result(
        request, json_pack("{ss sb sO}", "hepreco", hepreco_version(), "passes", !all->failed, "cases", all->outcomes),
        all->failed ? HEPRECO_DIFFERS : HEPRECO_DONE, error);
}

static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    if (request->n_inputs)
        return hr_fail(error, HEPRECO_ERR_USAGE, "selftest takes the name of a chain at most, not '%s'",
                       request->inputs[0]);
    results all = {.found = json_object(), .outcomes = json_array()};
    hepreco_status status = run_chains(request, &all, error);
    json_decref(all.reference);
    json_decref(all.found);
    json_decref(all.outcomes);
    return status;
}

static const hr_flag flags[] = {{.shown = {"reference", "FILE", "use these checksums, not the built-in ones", 4, 0}},
                                {.shown = {"record", "FILE", "check nothing, and write this build's checksums", 4, 0}},
                                {.tools = 0}};

const hr_command hr_selftest_command = {
    {"selftest", "check that this build gives the reference bits here", "[CHAIN]",
     "Shows that this build, on this CPU or GPU, gives the reference bits in every stage, or names the first "
     "stage that does not. It simulates its own events.\vExamples:\n"
     "  hepreco selftest\n"
     "  hepreco selftest its --device gpu\n\n"
     "Exit status: 0 the same bits, 1 others."},
    HR_SELFTEST,
    flags,
    run_tool};

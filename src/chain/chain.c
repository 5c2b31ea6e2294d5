/* The handle: its life, its options and its inputs. */
#include "chain/chain.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AT(member) offsetof(hr_common_settings, member)

const hr_option hr_common_options[] = {
    {"detector", HR_TEXT, AT(detector), "", "", "a built-in detector or a JSON file; empty for the chain's own", 0, 0},
    {"preset", HR_TEXT, AT(preset), "tuned", "", "one of the detector's sets of cuts and settings", 0, 0},
    {"algebra", HR_CHOICE, AT(algebra), "inline", "inline|lapack", "the fits' matrix algebra", 0, 0},
    {"device", HR_TEXT, AT(device), "cpu", "cpu|host|gpu[:N]", "where the stages run; gpu:0,1 or gpu:all for several",
     0, 0},
    {"isa", HR_CHOICE, AT(isa), "auto", "auto|base|v3|v4|neon", "the CPU's instruction set", 0, 0},
    {"threads", HR_INT, AT(threads), "0", "", "CPU threads; 0 for OpenMP's own setting", 0, 1024},
    {"batch", HR_INT, AT(batch), "0", "events", "events that a thread or stream takes at once; 0 chooses", 0, 1e9},
    {"max_memory", HR_BYTES, AT(max_memory), "0", "bytes", "limit on the working memory; 0 for the job's or machine's",
     0, 0},
    {"streams", HR_INT, AT(streams), "0", "", "batches in flight on each device; 0 chooses", 0, 64},
    {"teams", HR_INT, AT(teams), "0", "", "most teams in a device launch; 0 chooses", 0, 1e9},
    {"team_size", HR_INT, AT(team_size), "0", "", "most threads in a device's team; 0 chooses", 0, 1024},
    {"dump", HR_TEXT, AT(dump), "", "", "stages whose tables are kept too, separated by commas, or all", 0, 0},
    {"outputs_on_device", HR_FLAG, AT(outputs_on_device), "false", "", "leave the outputs in the device's memory", 0,
     0},
    {0}};

const char *hepreco_version(void) { return PACKAGE_VERSION; }

hepreco_status hepreco_chain_create(hepreco_chain **chain, const char *name)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    *chain = NULL;
    const hr_kind *kind = hr_find_kind(name);
    if (!kind)
        return HEPRECO_ERR_USAGE;
    hepreco_chain *made = calloc(1, sizeof *made);
    if (!made || !(made->choices = json_object())) {
        free(made);
        return HEPRECO_ERR_MEMORY;
    }
    made->kind = kind;
    *chain = made;
    return HEPRECO_OK;
}

static void free_memory(hepreco_chain *chain)
{
    hr_unprepare(chain);
    hr_drop_outputs(chain);
    hr_arena_free(&chain->results);
    hr_arena_free(&chain->device_results);
}

void hepreco_chain_destroy(hepreco_chain *chain)
{
    if (!chain)
        return;
    free_memory(chain);
    for (int i = 0; i < HR_MAX_TABLES; i++)
        hr_arena_free(&chain->conditions[i].memory);
    free(chain->own_stages);
    json_decref(chain->choices);
    json_decref(chain->detector_file);
    free(chain);
}

hepreco_status hepreco_set_allocator(hepreco_chain *chain, hepreco_allocate_fn *allocate, hepreco_release_fn *release,
                                     void *context)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    if (!allocate != !release)
        return hr_fail(&chain->error, HEPRECO_ERR_USAGE, "an allocator needs both of its functions");
    free_memory(chain);
    chain->allocator = (hr_allocator){.allocate = allocate, .release = release, .context = context};
    return HEPRECO_OK;
}

hepreco_status hepreco_set(hepreco_chain *chain, const char *key, const char *value)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    char name[80];
    snprintf(name, sizeof name, "%s", key ? key : "");
    for (char *dash; (dash = strchr(name, '-'));) /* as the program's flags are spelt */
        *dash = '_';
    const hr_option *option = hr_find_option(hr_common_options, name);
    option = option ? option : hr_find_option(chain->kind->options, name);
    if (!option)
        return hr_fail(&chain->error, HEPRECO_ERR_USAGE, "unknown option '%s'; did you mean '%s'?", key ? key : "",
                       hr_nearest_key(chain->kind->options, name, hr_nearest_key(hr_common_options, name, NULL)));
    if (value) {
        hr_option trial = *option;
        max_align_t parsed;
        trial.offset = 0;
        fenv_t callers = hr_set_default_fenv();
        hepreco_status status = hr_parse_option(&trial, value, &parsed, &chain->error);
        fesetenv(&callers);
        HR_TRY(status);
    }
    hr_unprepare(chain);
    if (!value)
        json_object_del(chain->choices, name);
    else if (json_object_set_new(chain->choices, name, json_string_nocheck(value)) != 0)
        return hr_out_of_memory(&chain->error);
    return HEPRECO_OK;
}

size_t hr_memory_limit(const hepreco_chain *chain)
{
    const char *text = json_string_value(json_object_get(chain->choices, "max_memory"));
    hr_common_settings common = {0};
    if (text)
        hr_parse_option(hr_find_option(hr_common_options, "max_memory"), text, &common, &(hr_error){0});
    return common.max_memory ? common.max_memory : hr_usable_memory();
}

hepreco_status hr_unknown_table(hr_error *error, const char *what, const char *name, const hr_schema *schemas, int n)
{
    char names[300] = "none";
    for (int i = 0, length = 0; i < n; i++)
        length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", i ? ", " : "", schemas[i].name);
    return hr_fail(error, HEPRECO_ERR_USAGE, "unknown %s '%s'; this chain has %s", what, name ? name : "", names);
}

hepreco_status hr_name_bad_row(hr_error *error)
{
    if (error->status == HEPRECO_ERR_INPUT && error->table)
        hr_locate(error, "%s, row %" PRId64, error->table, error->row);
    return error->status;
}

hepreco_status hepreco_input(hepreco_chain *chain, const char *stage, const hepreco_table *table)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    const hr_kind *kind = chain->kind;
    int place = hr_find_schema(kind->tables, kind->n_tables, stage);
    if (place < 0)
        return hr_unknown_table(&chain->error, "stage", stage, kind->tables, kind->n_tables);
    for (int i = 0; table && i < kind->n_tables; i++)
        if (table == chain->outputs[i])
            return hr_fail(&chain->error, HEPRECO_ERR_USAGE,
                           "the next run overwrites this chain's %s: give them to another chain", kind->tables[i].name);
    chain->inputs[place] = table;
    return HEPRECO_OK;
}

hepreco_status hepreco_conditions(hepreco_chain *chain, const char *name, const hepreco_table *table)
{
    if (!chain)
        return HEPRECO_ERR_USAGE;
    const hr_kind *kind = chain->kind;
    int place = hr_find_schema(kind->conditions, kind->n_conditions, name);
    if (place < 0)
        return hr_unknown_table(&chain->error, "conditions", name, kind->conditions, kind->n_conditions);

    hr_stream host = {.device = HEPRECO_HOST};
    hr_rows rows = {0};
    if (table) {
        HR_TRY(hr_check_columns(&kind->conditions[place], table, HEPRECO_HOST, &chain->error));
        fenv_t callers = hr_set_default_fenv();
        hr_import_rows(&host, &kind->conditions[place], table, table->one_event, 1, false, &rows);
        fesetenv(&callers);
    }
    if (hr_stream_status(&host)) {
        hr_arena_free(&host.work);
        chain->error = host.error;
        return hr_name_bad_row(&chain->error);
    }
    hr_unprepare(chain);
    hr_arena_free(&chain->conditions[place].memory);
    chain->conditions[place] = (hr_condition){host.work, rows};
    return HEPRECO_OK;
}

const char *hepreco_message(const hepreco_chain *chain) { return chain ? chain->error.message : "no chain"; }

int64_t hepreco_bad_row(const hepreco_chain *chain, const char **table)
{
    const char *name = chain ? chain->error.table : NULL;
    if (table)
        *table = name;
    return name ? chain->error.row : -1;
}

const hepreco_table *hepreco_output(const hepreco_chain *chain, const char *stage)
{
    int place = chain ? hr_find_schema(chain->kind->tables, chain->kind->n_tables, stage) : -1;
    return place < 0 ? NULL : chain->outputs[place];
}

const char *hepreco_refusal(const hepreco_chain *chain, int64_t event)
{
    return chain && event >= 0 && event < chain->n_events ? chain->refusals[event] : NULL;
}

const char *hepreco_step_time(const hepreco_chain *chain, int index, double *seconds)
{
    if (!chain || index < 0 || index >= chain->timer.n_steps)
        return NULL;
    if (seconds)
        *seconds = chain->timer.seconds[index];
    return chain->timer.name[index];
}

size_t hepreco_peak_bytes(const hepreco_chain *chain) { return chain ? chain->budget.peak : 0; }

const char *hepreco_backend(const hepreco_chain *chain)
{
    return chain && chain->backend ? chain->backend->name : NULL;
}

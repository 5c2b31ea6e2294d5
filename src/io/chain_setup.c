#include "io/chain_setup.h"
#include "hepreco/stage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ADDRESS(kind, run, tools) &(tools),
const hr_chain_tools *const hr_all_chain_tools[] = {HR_KINDS(ADDRESS) NULL};

const hr_chain_tools *hr_find_chain_tools(const char *name)
{
    for (const hr_chain_tools *const *tools = hr_all_chain_tools; *tools; tools++)
        if (strcmp((*tools)->kind->name, name) == 0)
            return *tools;
    return NULL;
}

static const hr_option no_options[] = {{0}};

static hepreco_status default_settings(const hr_option *options, size_t bytes, void **settings, hr_error *error)
{
    *settings = calloc(1, bytes + 1);
    return *settings ? hr_default_options(options, *settings, error) : hr_out_of_memory(error);
}

static hepreco_status apply_settings(hr_chain_setup *setup, bool simulates, bool scores, hr_error *error)
{
    const hr_simulator *simulator = setup->generator;
    const hr_scorer *scorer = setup->tools->scorer;
    const hr_option *of_simulator = simulator && simulator->options ? simulator->options : no_options,
                    *of_scorer = scorer && scorer->options ? scorer->options : no_options;
    HR_TRY(
        default_settings(of_simulator, simulator ? simulator->settings_bytes : 0, &setup->simulator_settings, error));
    HR_TRY(default_settings(of_scorer, scorer ? scorer->settings_bytes : 0, &setup->scorer_settings, error));

    hepreco_chain *chain = setup->chain;
    char dumps[512] = "";
    for (int i = 0; i < setup->request->settings.n; i++) {
        const char *key = setup->request->settings.at[i].key, *value = setup->request->settings.at[i].value;

        if (strcmp(key, "dump") == 0) { /* it may be given several times */
            snprintf(dumps + strlen(dumps), sizeof dumps - strlen(dumps), "%s%s", dumps[0] ? "," : "", value);
            value = dumps;
        }
        const hr_option *simulated = hr_find_option(of_simulator, key), *scored = hr_find_option(of_scorer, key);
        if (hr_find_option(hr_common_options, key) || hr_find_option(setup->kind->options, key))
            HR_TRY(hr_chain_status(chain, hepreco_set(chain, key, value), error));
        else if (simulated && simulates)
            HR_TRY(hr_parse_option(simulated, value, setup->simulator_settings, error));
        else if (scored && scores)
            HR_TRY(hr_parse_option(scored, value, setup->scorer_settings, error));
        else if (simulated || scored)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s is an option of the %s, which this run does not use", key,
                           simulated ? "simulation" : "scores");
        else
            return hr_fail(
                error, HEPRECO_ERR_USAGE, "unknown option '%s'; did you mean '%s'?", key,
                hr_nearest_key(of_scorer, key,
                               hr_nearest_key(of_simulator, key,
                                              hr_nearest_key(setup->kind->options, key,
                                                             hr_nearest_key(hr_common_options, key, NULL)))));
    }
    return HEPRECO_OK;
}

hr_tally *hr_create_tally(const hr_scorer *scorer, const void *settings)
{
    hr_tally *state = calloc(1, scorer->state_bytes);
    if (state)
        state->settings = settings;
    return state;
}

void hr_destroy_tally(hr_tally *state)
{
    if (state)
        hr_arena_free(&state->scratch);
    free(state);
}

hepreco_status hr_open_setup(hr_chain_setup *setup, const hepreco_request *request, bool simulates, bool scores,
                             hr_error *error)
{
    *setup = (hr_chain_setup){.request = request,
                              .tools = request->tools,
                              .kind = request->tools->kind,
                              .stop_after = request->stop_after,
                              .generator = request->raw ? request->tools->raw_simulator : request->tools->simulator};
    if (hepreco_chain_create(&setup->chain, setup->kind->name))
        return hr_out_of_memory(error);
    for (const hr_setting *flag = request->flags.at; flag < request->flags.at + request->flags.n; flag++)
        if (strcmp(flag->key, "plugin") == 0)
            HR_TRY(hr_chain_status(setup->chain, hepreco_load_plugin(setup->chain, flag->value), error));
    const hr_kind *kind = setup->kind = setup->chain->kind;
    if (hr_last_stage(setup) < 0)
        return hr_unknown_table(error, "stage", request->stop_after, kind->tables, kind->n_tables);
    HR_TRY(apply_settings(setup, simulates, scores, error));
    setup->readers = hr_workers_create(hr_reading_threads(setup->chain));
    return HEPRECO_OK;
}

void hr_sum_up_setup(hr_chain_setup *setup)
{
    if (setup->has_begun && setup->tools->sum_up && !setup->tools->sum_up(setup))
        setup->differs = true;
    setup->has_begun = false;
}

void hr_drop_context(hr_chain_setup *setup)
{
    if (setup->state && setup->tools->end)
        setup->tools->end(setup);
    free(setup->state);
    setup->state = NULL;
    setup->stands_alone = false;
    setup->leftovers = 0;
    hr_dataset_free(&setup->conditions);
    for (int i = 0; i < HR_MAX_TABLES; i++) {
        free(setup->condition_files[i]);
        setup->condition_files[i] = NULL;
    }
    json_decref(setup->input_record);
    json_decref(setup->detector_file);
    json_decref(setup->overlay);
    json_decref(setup->completed);
    setup->input_record = setup->detector_file = setup->overlay = setup->completed = NULL;
    setup->recorded_conditions = setup->recorded_simulation = NULL;
}

void hr_close_setup(hr_chain_setup *setup)
{
    hr_arena_free(&setup->simulator_memory);
    hr_destroy_tally(setup->scorer);
    hr_drop_context(setup);
    free(setup->simulator_settings);
    free(setup->scorer_settings);
    json_decref(setup->kept_names);
    json_decref(setup->asked);
    json_decref(setup->contexts);
    hr_workers_destroy(setup->readers);
    hepreco_chain_destroy(setup->chain);
}

int hr_last_stage(const hr_chain_setup *setup)
{
    const char *name = setup->stop_after;
    return name ? hr_find_schema(setup->kind->tables, setup->kind->n_tables, name) : setup->kind->last_stage;
}

hepreco_status hr_suggest_option(hr_chain_setup *setup, const char *key, const char *value, hr_error *error)
{
    if (json_object_get(setup->chain->choices, key))
        return HEPRECO_OK;
    return hr_chain_status(setup->chain, hepreco_set(setup->chain, key, value), error);
}

hepreco_status hr_blame_line(hr_error *error, const hr_frame *frame, const char *file)
{
    char prefix[100];
    size_t length = (size_t)snprintf(prefix, sizeof prefix, "%s, row %" PRId64 ": ", error->table, error->row);
    if (strncmp(error->message, prefix, length) == 0)
        memmove(error->message, error->message + length, strlen(error->message + length) + 1);
    if (error->row < 0 || error->row >= frame->table.n_rows)
        return hr_locate(error, "%s", file);
    if (hr_line_of(frame, error->row))
        return hr_locate(error, "%s, line %" PRId64, file, frame->lines[error->row]);
    int64_t event = hr_find_range(frame->table.offsets, frame->table.n_events, error->row);
    return hr_locate(error, "%s, event %" PRId64 ", row %" PRId64 " of its %s", file, frame->table.numbers[event],
                     error->row - frame->table.offsets[event], error->table);
}

static hepreco_status blame_conditions(const hr_chain_setup *setup, hr_error *error)
{
    for (int i = 0; error->table && i < setup->conditions.n; i++)
        if (setup->condition_files[i] && strcmp(setup->conditions.names[i], error->table) == 0)
            return hr_blame_line(error, &setup->conditions.frames[i], setup->condition_files[i]);
    return error->status;
}

hepreco_status hr_load_conditions(hr_chain_setup *setup, const char *name, const char *path, hr_error *error)
{
    const hr_kind *kind = setup->kind;
    int place = hr_find_schema(kind->conditions, kind->n_conditions, name);
    if (place < 0)
        return hr_unknown_table(error, "conditions", name, kind->conditions, kind->n_conditions);
    const hr_schema *schema = &kind->conditions[place];
    hr_frame *frame = hr_dataset_frame(&setup->conditions, schema->name);
    char **file = &setup->condition_files[frame - setup->conditions.frames];
    hr_frame_free(frame);
    free(*file);
    if (!(*file = strdup(path)))
        return hr_out_of_memory(error);
    HR_TRY(hr_read_table(setup->request, path, &(hr_selection){.schema = schema, .event_column = "", .for_chain = true},
                         frame, error));
    if (hr_chain_status(setup->chain, hepreco_conditions(setup->chain, name, &frame->table), error))
        return blame_conditions(setup, error);
    return HEPRECO_OK;
}

hepreco_status hr_take_conditions(hr_chain_setup *setup, const char *name, const char *place, hr_error *error)
{
    char folder[PATH_MAX], path[PATH_MAX];
    int conditions = hr_find_schema(setup->kind->conditions, setup->kind->n_conditions, name);
    hr_folder_of(folder, place);
    if (setup->chain->conditions[conditions].rows.first_row || !hr_find_table(path, folder, name))
        return HEPRECO_OK;
    hr_tell(setup->request, HEPRECO_NOTE, "using the %s of %s", name, path);
    return hr_load_conditions(setup, name, path, error);
}

/* The chain keeps the offsets of a column of lists in 32 bits. */
hepreco_status hr_copy_conditions(hr_frame *copy, const hepreco_chain *chain, int place, hr_error *error)
{
    const hr_schema *schema = &chain->kind->conditions[place];
    const hr_rows *rows = &chain->conditions[place].rows;
    HR_TRY(hr_frame_add_rows(copy, rows->n_rows, error));
    for (int c = 0; c < schema->n_columns; c++) {
        const hr_column_spec *spec = &schema->columns[c];
        if (!rows->column[c])
            continue;
        HR_TRY(hr_frame_add_columns(copy, spec, 1, error));
        int own = hr_frame_find(copy, spec->name);
        HR_TRY(spec->is_list ? hr_frame_extend_list(copy, own, rows->column[c], rows->n_values, error)
                             : hr_frame_copy(copy, own, 0, rows->column[c], rows->n_rows, error));
        for (int32_t row = 0; spec->is_list && row < rows->n_rows; row++)
            ((int64_t *)copy->table.columns[own].offsets)[row] = rows->first_value[row];
    }
    return HEPRECO_OK;
}

hepreco_status hr_prepare_setup(hr_chain_setup *setup, hr_error *error)
{
    hepreco_chain *chain = setup->chain;
    return hr_chain_status(chain, hepreco_prepare(chain), error) ? blame_conditions(setup, error) : HEPRECO_OK;
}

/* A description's "simulation" has defaults for the simulator, and a repeated record the values that it had.
 * So the user's settings are laid over them again. */
static hepreco_status adopt_simulation(hr_chain_setup *setup, hr_error *error)
{
    const hepreco_chain *chain = setup->chain;
    const hr_option *options = setup->generator->options;
    const json_t *own = json_object_get(chain->description, "simulation");
    if (!options)
        return HEPRECO_OK;
    if ((own && hr_update_options(options, own, setup->simulator_settings, error)) ||
        (setup->recorded_simulation &&
         hr_update_options(options, setup->recorded_simulation, setup->simulator_settings, error))) {
        error->status = HEPRECO_ERR_INPUT;
        return hr_locate(error, "%s: simulation", chain->common.detector);
    }
    for (int i = 0; i < setup->request->settings.n; i++) {
        const hr_option *option = hr_find_option(options, setup->request->settings.at[i].key);
        if (option)
            HR_TRY(hr_parse_option(option, setup->request->settings.at[i].value, setup->simulator_settings, error));
    }
    return HEPRECO_OK;
}

hepreco_status hr_start_simulator(hr_chain_setup *setup, hr_error *error)
{
    const hr_simulator *simulator = setup->generator;
    hepreco_chain *chain = setup->chain;
    if (!simulator)
        return hr_fail(error, HEPRECO_ERR_USAGE, "this chain has no simulation: name an input");
    HR_TRY(hr_prepare_setup(setup, error));
    HR_TRY(adopt_simulation(setup, error));
    if (!(setup->simulator = hr_arena_zeros(&setup->simulator_memory, 1, simulator->state_bytes)))
        return hr_out_of_memory(error);
    hr_dataset made = {0};
    hepreco_status status =
        simulator->create(setup->simulator, &setup->simulator_memory, chain, setup->simulator_settings, &made, error);
    for (int i = 0; i < made.n && !status; i++) {
        hr_frame *frame = hr_dataset_frame(&setup->conditions, made.names[i]);
        hr_frame_free(frame);
        *frame = made.frames[i];
        made.frames[i] = (hr_frame){0};
        status = hr_chain_status(chain, hepreco_conditions(chain, made.names[i], &frame->table), error);
    }
    hr_dataset_free(&made);
    return status ? status : hr_prepare_setup(setup, error);
}

#include "io/task.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const hr_option no_options[] = {{0}};

static hepreco_status default_settings(const hr_option *options, size_t bytes, void **settings, hr_error *error)
{
    *settings = calloc(1, bytes + 1);
    return *settings ? hr_default_options(options, *settings, error) : hr_out_of_memory(error);
}

static hepreco_status apply_settings(hr_task *task, bool simulates, bool scores, hr_error *error)
{
    const hr_simulator *simulator = task->generator;
    const hr_scorer *scorer = task->frontend->scorer;
    const hr_option *of_simulator = simulator && simulator->options ? simulator->options : no_options,
                    *of_scorer = scorer && scorer->options ? scorer->options : no_options;
    HR_TRY(default_settings(of_simulator, simulator ? simulator->settings_bytes : 0, &task->simulator_settings, error));
    HR_TRY(default_settings(of_scorer, scorer ? scorer->settings_bytes : 0, &task->scorer_settings, error));

    hepreco_chain *chain = task->session.chain;
    char dumps[512] = "";
    for (int i = 0; i < task->arguments->n_settings; i++) {
        const char *key = task->arguments->settings[i].key, *value = task->arguments->settings[i].value;
        if (strcmp(key, "detector") == 0)
            task->session.detector = value;
        if (strcmp(key, "dump") == 0) { /* it may be given several times */
            snprintf(dumps + strlen(dumps), sizeof dumps - strlen(dumps), "%s%s", dumps[0] ? "," : "", value);
            value = dumps;
        }
        const hr_option *simulated = hr_find_option(of_simulator, key), *scored = hr_find_option(of_scorer, key);
        if (hr_find_option(hr_common_options, key) || hr_find_option(task->kind->options, key))
            HR_TRY(hr_chain_status(chain, hepreco_set(chain, key, value), error));
        else if (simulated && simulates)
            HR_TRY(hr_parse_option(simulated, value, task->simulator_settings, error));
        else if (scored && scores)
            HR_TRY(hr_parse_option(scored, value, task->scorer_settings, error));
        else if (simulated || scored)
            return hr_fail(error, HEPRECO_ERR_USAGE, "%s is an option of the %s, which this run does not use", key,
                           simulated ? "simulation" : "scores");
        else
            return hr_fail(
                error, HEPRECO_ERR_USAGE, "unknown option '%s'; did you mean '%s'?", key,
                hr_nearest_key(of_scorer, key,
                               hr_nearest_key(of_simulator, key,
                                              hr_nearest_key(task->kind->options, key,
                                                             hr_nearest_key(hr_common_options, key, NULL)))));
    }
    return HEPRECO_OK;
}

hepreco_status hr_open_task(hr_task *task, const hr_arguments *arguments, bool simulates, bool scores, hr_error *error)
{
    const hr_kind *kind = arguments->frontend->kind;
    *task =
        (hr_task){.session = {.modules = arguments->modules,
                              .vertices = arguments->vertices,
                              .conditions = arguments->conditions,
                              .stop_after = arguments->stop_after,
                              .validate = arguments->validate},
                  .arguments = arguments,
                  .frontend = arguments->frontend,
                  .kind = kind,
                  .generator = arguments->raw ? arguments->frontend->raw_simulator : arguments->frontend->simulator};
    if (arguments->raw && !simulates)
        return hr_fail(error, HEPRECO_ERR_USAGE, "--raw is for simulated events: an input's format is recognised");
    if (hepreco_chain_create(&task->session.chain, kind->name))
        return hr_out_of_memory(error);
    if (hr_last_stage(task) < 0)
        return hr_unknown_table(error, "stage", arguments->stop_after, kind->tables, kind->n_tables);
    return apply_settings(task, simulates, scores, error);
}

void hr_sum_up_task(hr_task *task)
{
    if (task->has_begun && task->frontend->sum_up && !task->frontend->sum_up(&task->session))
        task->differs = true;
    task->has_begun = false;
}

void hr_drop_context(hr_task *task)
{
    if (task->frontend && task->frontend->end)
        task->frontend->end(&task->session);
    task->session.state = NULL;
    task->session.has_record = false;
    task->session.leftovers = 0;
    hr_dataset_free(&task->conditions);
    for (int i = 0; i < HR_MAX_TABLES; i++) {
        free(task->condition_files[i]);
        task->condition_files[i] = NULL;
    }
    json_decref(task->input_record);
    json_decref(task->detector_file);
    json_decref(task->overlay);
    json_decref(task->completed);
    task->input_record = task->detector_file = task->overlay = task->completed = NULL;
    task->recorded_conditions = task->recorded_simulation = NULL;
}

void hr_close_task(hr_task *task)
{
    if (task->simulator)
        task->generator->destroy(task->simulator);
    if (task->scorer)
        task->frontend->scorer->destroy(task->scorer);
    hr_drop_context(task);
    free(task->simulator_settings);
    free(task->scorer_settings);
    json_decref(task->asked);
    json_decref(task->contexts);
    hepreco_chain_destroy(task->session.chain);
}

int hr_last_stage(const hr_task *task)
{
    const char *name = task->session.stop_after;
    return name ? hr_find_schema(task->kind->tables, task->kind->n_tables, name) : task->kind->last_stage;
}

hepreco_status hr_suggest_option(hr_session *session, const char *key, const char *value, hr_error *error)
{
    if (json_object_get(session->chain->choices, key))
        return HEPRECO_OK;
    return hr_chain_status(session->chain, hepreco_set(session->chain, key, value), error);
}

hepreco_status hr_blame_line(hr_error *error, const hr_frame *frame, const char *file)
{
    char prefix[100];
    size_t length = (size_t)snprintf(prefix, sizeof prefix, "%s, row %" PRId64 ": ", error->table, error->row);
    if (strncmp(error->message, prefix, length) == 0)
        memmove(error->message, error->message + length, strlen(error->message + length) + 1);
    if (error->row < 0 || error->row >= frame->table.n_rows)
        return hr_locate(error, "%s", file);
    if (frame->lines && frame->lines[error->row])
        return hr_locate(error, "%s, line %" PRId64, file, frame->lines[error->row]);
    int64_t event = hr_find_range(frame->table.offsets, frame->table.n_events, error->row);
    return hr_locate(error, "%s, event %" PRId64 ", row %" PRId64 " of its %s", file, frame->table.numbers[event],
                     error->row - frame->table.offsets[event], error->table);
}

static hepreco_status blame_conditions(const hr_task *task, hr_error *error)
{
    for (int i = 0; error->table && i < task->conditions.n; i++)
        if (task->condition_files[i] && strcmp(task->conditions.names[i], error->table) == 0)
            return hr_blame_line(error, &task->conditions.frames[i], task->condition_files[i]);
    return error->status;
}

hepreco_status hr_load_conditions(hr_session *session, const char *name, const char *path, hr_error *error)
{
    hr_task *task = (hr_task *)session;
    const hr_kind *kind = task->kind;
    int place = hr_find_schema(kind->conditions, kind->n_conditions, name);
    if (place < 0)
        return hr_unknown_table(error, "conditions", name, kind->conditions, kind->n_conditions);
    const hr_schema *schema = &kind->conditions[place];
    hr_frame *frame = hr_dataset_frame(&task->conditions, schema->name);
    char **file = &task->condition_files[frame - task->conditions.frames];
    hr_frame_free(frame);
    free(*file);
    if (!(*file = strdup(path)))
        return hr_out_of_memory(error);
    HR_TRY(hr_read_table(path, &(hr_request){.schema = schema, .event_column = "", .for_chain = true}, frame, error));
    if (hr_chain_status(session->chain, hepreco_conditions(session->chain, name, &frame->table), error))
        return blame_conditions(task, error);
    return HEPRECO_OK;
}

hepreco_status hr_prepare_task(hr_task *task, hr_error *error)
{
    hepreco_chain *chain = task->session.chain;
    if (hr_chain_status(chain, hepreco_prepare(chain), error))
        return blame_conditions(task, error);
    if (chain->common.outputs_on_device && chain->backend->calls)
        return hr_fail(error, HEPRECO_ERR_USAGE, "outputs_on_device is only for the C API");
    return HEPRECO_OK;
}

/* A description's "simulation" has defaults for the simulator, and a repeated record the values that it had.
 * So the user's settings are laid over them again. */
static hepreco_status adopt_simulation(hr_task *task, hr_error *error)
{
    const hepreco_chain *chain = task->session.chain;
    const hr_option *options = task->generator->options;
    const json_t *own = json_object_get(chain->description, "simulation");
    if (!options)
        return HEPRECO_OK;
    if ((own && hr_update_options(options, own, task->simulator_settings, error)) ||
        (task->recorded_simulation &&
         hr_update_options(options, task->recorded_simulation, task->simulator_settings, error))) {
        error->status = HEPRECO_ERR_INPUT;
        return hr_locate(error, "%s: simulation", chain->common.detector);
    }
    for (int i = 0; i < task->arguments->n_settings; i++) {
        const hr_option *option = hr_find_option(options, task->arguments->settings[i].key);
        if (option)
            HR_TRY(hr_parse_option(option, task->arguments->settings[i].value, task->simulator_settings, error));
    }
    return HEPRECO_OK;
}

hepreco_status hr_start_simulator(hr_task *task, hr_error *error)
{
    const hr_simulator *simulator = task->generator;
    hepreco_chain *chain = task->session.chain;
    if (!simulator)
        return hr_fail(error, HEPRECO_ERR_USAGE, "this chain has no simulation: name an input");
    HR_TRY(hr_prepare_task(task, error));
    HR_TRY(adopt_simulation(task, error));
    hr_dataset made = {0};
    hepreco_status status = simulator->create(&task->simulator, chain, task->simulator_settings, &made, error);
    for (int i = 0; i < made.n && !status; i++) {
        hr_frame *frame = hr_dataset_frame(&task->conditions, made.names[i]);
        hr_frame_free(frame);
        *frame = made.frames[i];
        made.frames[i] = (hr_frame){0};
        status = hr_chain_status(chain, hepreco_conditions(chain, made.names[i], &frame->table), error);
    }
    hr_dataset_free(&made);
    return status ? status : hr_prepare_task(task, error);
}

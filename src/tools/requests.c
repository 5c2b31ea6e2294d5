/* The public calls that make a request, run a tool on it and show the result. */
#include "io/record.h"
#include "tools/command.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

hepreco_status hepreco_request_create(hepreco_request **request, const char *chain)
{
    if (!request)
        return HEPRECO_ERR_USAGE;
    *request = NULL;
    const hr_chain_tools *tools = chain ? hr_find_chain_tools(chain) : NULL;
    if (chain && !tools)
        return HEPRECO_ERR_USAGE;
    hr_result *result = calloc(1, sizeof *result);
    if (!result || !(*request = malloc(sizeof **request))) {
        free(result);
        return HEPRECO_ERR_MEMORY;
    }
    **request = (hepreco_request){.tools = tools, .ranks.n_ranks = 1, .result = result};
    return HEPRECO_OK;
}

/* All but the message. */
static void drop_result(hr_result *result)
{
    free(result->text_bytes);
    free(result->json_bytes);
    hr_dataset_free(&result->tables);
    *result = (hr_result){.error = result->error, .start = omp_get_wtime()};
}

/* The settings with that key, or all. */
static void withdraw(hr_settings *list, const char *key)
{
    int n = 0;
    for (const hr_setting *setting = list->at; setting < list->at + list->n; setting++)
        if (key && strcmp(setting->key, key) != 0)
            list->at[n++] = *setting;
        else
            free((void *)setting->key);
    list->n = n;
}

void hepreco_request_destroy(hepreco_request *request)
{
    if (!request)
        return;
    withdraw(&request->settings, NULL);
    hepreco_request_add_input(request, NULL);
    drop_result(request->result);
    free(request->result);
    free(request);
}

const char *hepreco_request_message(const hepreco_request *request)
{
    return request ? request->result->error.message : "there is no such chain, or no memory for a request";
}

hepreco_status hepreco_request_set(hepreco_request *request, const char *key, const char *value)
{
    if (!request)
        return HEPRECO_ERR_USAGE;
    hr_error *error = &request->result->error;
    if (!key || strchr(key, '='))
        return hr_fail(error, HEPRECO_ERR_USAGE, "a setting needs a key, without '='");
    bool is_option = value && strcmp(key, "set") == 0;
    if (is_option && !strchr(value, '='))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--set needs KEY=VALUE, not '%s'", value);
    if (value && request->settings.n == HR_MAX_SETTINGS)
        return hr_fail(error, HEPRECO_ERR_USAGE, "more than %d options are set", HR_MAX_SETTINGS);
    char *both, *end; /* the key and the value, in one piece of memory */
    if ((is_option ? asprintf(&both, "%s", value) : asprintf(&both, "%s=%s", key, value ? value : "")) < 0)
        return hr_out_of_memory(error);
    for (end = both; *end != '='; end++)
        *end = (char)(*end == '-' ? '_' : *end);
    *end = '\0';
    if (value) {
        request->settings.at[request->settings.n++] =
            (hr_setting){both, end + 1, is_option, .place = request->n_inputs};
    } else {
        withdraw(&request->settings, both);
        free(both);
    }
    return HEPRECO_OK;
}

hepreco_status hepreco_request_add_input(hepreco_request *request, const char *path)
{
    if (!request)
        return HEPRECO_ERR_USAGE;
    if (!path) {
        while (request->n_inputs)
            free(request->inputs[--request->n_inputs]);
        free((void *)request->inputs);
        request->inputs = NULL;
        return HEPRECO_OK;
    }
    char **inputs = (char **)reallocarray((void *)request->inputs, (size_t)request->n_inputs + 1, sizeof *inputs);
    request->inputs = inputs ? inputs : request->inputs;
    if (!inputs || !(inputs[request->n_inputs] = strdup(path)))
        return hr_out_of_memory(&request->result->error);
    request->n_inputs++;
    return HEPRECO_OK;
}

void hepreco_request_listen(hepreco_request *request, hepreco_listener_fn *listener, void *context)
{
    request->listener = listener;
    request->listener_context = context;
}

void hepreco_request_set_ranks(hepreco_request *request, const hepreco_ranks *ranks)
{
    request->ranks = ranks ? *ranks : (hepreco_ranks){.n_ranks = 1};
}

/* NULL past the last. */
static const hr_command *command_at(int index)
{
    static const hr_command *const commands[] = {&hr_bench_command,    &hr_simulate_command, &hr_score_command,
                                                 &hr_compare_command,  &hr_report_command,   &hr_selftest_command,
                                                 &hr_detector_command, &hr_options_command,  &hr_devices_command,
                                                 &hr_explain_command,  &hr_tune_command};
    if (index >= 0 && index < HR_COUNT(commands))
        return commands[index];
    index -= HR_COUNT(commands);
    for (const hr_chain_tools *const *tools = hr_all_chain_tools; *tools; tools++)
        if ((*tools)->own_command && index-- == 0)
            return (*tools)->own_command;
    return NULL;
}

const hr_command *hr_find_command(const char *name)
{
    const hr_command *command = &hr_reconstruct_command;
    for (int i = 0; command && strcmp(command->shown.name, name) != 0; i++)
        command = command_at(i);
    return command;
}

const hepreco_tool *hepreco_tool_at(int index) { return command_at(index) ? &command_at(index)->shown : NULL; }

const hepreco_tool *hepreco_chain_at(int index)
{
    return index >= 0 && index < HR_N_KINDS ? &hr_all_chain_tools[index]->command : NULL;
}

static hepreco_status run_and_write(hepreco_request *copy, const hr_command *command, hr_error *error)
{
    hr_result *result = copy->result;
    HR_TRY(command->run(copy, error));
    result->json_bytes =
        result->json ? json_dumps(result->json, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) : strdup("{}");
    if (!result->json_bytes)
        return hr_out_of_memory(error);
    if (copy->json && result->json) { /* it takes the place of the text */
        if (fseek(result->text, 0, SEEK_SET) != 0)
            return hr_out_of_memory(error);
        fprintf(result->text, "%s\n", result->json_bytes);
    }
    return ferror(result->text) ? hr_out_of_memory(error) : HEPRECO_OK;
}

hepreco_status hepreco_run_tool(hepreco_request *request, const char *tool)
{
    if (!request)
        return HEPRECO_ERR_USAGE;
    hr_result *result = request->result;
    hr_error *error = &result->error;
    drop_result(result);
    *error = (hr_error){0};
    const hr_command *command = tool ? hr_find_command(tool) : NULL;
    if (!command)
        return hr_fail(error, HEPRECO_ERR_USAGE, "there is no tool '%s'", tool ? tool : "");
    if (!(result->text = open_memstream(&result->text_bytes, &result->n_text_bytes)))
        return hr_out_of_memory(error);
    fenv_t callers = hr_set_default_fenv();
    hepreco_request copy;
    hepreco_status status = hr_read_request(&copy, request, command, error);
    status = status ? status : run_and_write(&copy, command, error);
    fesetenv(&callers);
    hr_forget_record(&copy);
    json_decref(result->json);
    if ((fclose(result->text) != 0 || !result->text_bytes) && !status)
        status = hr_out_of_memory(error);
    if (status)
        drop_result(result);
    return status;
}

hepreco_status hepreco_reconstruct(hepreco_request *request) { return hepreco_run_tool(request, "reconstruct"); }
hepreco_status hepreco_simulate(hepreco_request *request) { return hepreco_run_tool(request, "simulate"); }
hepreco_status hepreco_score(hepreco_request *request) { return hepreco_run_tool(request, "score"); }
hepreco_status hepreco_compare(hepreco_request *request) { return hepreco_run_tool(request, "compare"); }
hepreco_status hepreco_explain(hepreco_request *request) { return hepreco_run_tool(request, "explain"); }
hepreco_status hepreco_tune(hepreco_request *request) { return hepreco_run_tool(request, "tune"); }
hepreco_status hepreco_report(hepreco_request *request) { return hepreco_run_tool(request, "report"); }
hepreco_status hepreco_bench(hepreco_request *request) { return hepreco_run_tool(request, "bench"); }
hepreco_status hepreco_selftest(hepreco_request *request) { return hepreco_run_tool(request, "selftest"); }

hepreco_outcome hepreco_result_outcome(const hepreco_request *request) { return request->result->outcome; }
const char *hepreco_result_json(const hepreco_request *request) { return request->result->json_bytes; }
const char *hepreco_result_text(const hepreco_request *request) { return request->result->text_bytes; }

const hepreco_table *hepreco_result_table(const hepreco_request *request, const char *name)
{
    const hr_frame *frame = name ? hr_dataset_find(&request->result->tables, name) : NULL;
    return frame ? &frame->table : NULL;
}

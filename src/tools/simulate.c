/* `hepreco simulate`. */
#include "io/output.h"
#include "tools/command.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    hr_source source;
    hr_output output;
} simulation;

static const hr_native_format *native_format(const simulation *run)
{
    const hr_native_format *format = run->source.setup.tools->native_format;
    return format && hr_dataset_find(&run->source.chunk.tables, format->frame) ? format : NULL;
}

static hepreco_status write_conditions(simulation *run, hr_error *error)
{
    const hr_dataset *conditions = &run->source.setup.conditions;
    const hr_native_format *native = native_format(run);
    if (native) {
        run->output.other_files = native->files;
        return native->begin(&run->source.setup, conditions, run->output.work, error);
    }
    for (int i = 0; i < conditions->n; i++)
        HR_TRY(hr_write_table(&run->output, conditions->names[i], &conditions->frames[i].table, error));
    return hr_write_conditions(&run->output, error);
}

static hepreco_status write_chunk(simulation *run, hr_error *error)
{
    const hr_dataset *tables = &run->source.chunk.tables;
    const hr_native_format *native = native_format(run);
    for (int i = 0; i < tables->n; i++)
        HR_TRY(native && strcmp(tables->names[i], native->frame) == 0
                   ? native->append(&run->source.setup, &tables->frames[i], run->output.work, error)
                   : hr_write_table(&run->output, tables->names[i], &tables->frames[i].table, error));
    return hr_write_events(&run->output, &tables->frames[0].table, NULL, error);
}

static hepreco_status simulate(simulation *run, const hepreco_request *request, hr_error *error)
{
    if (request->n_inputs || !request->output || request->events == 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "simulate needs -o DIR and one event at least, and takes no input");

    HR_TRY(hr_open_setup(&run->source.setup, request, true, false, error));
    HR_TRY(hr_open_source(&run->source.events, &run->source.setup, error));
    HR_TRY(hr_open_output(&run->output, &run->source.events, "simulate", NULL, error));
    while (run->source.events.n_events < run->source.events.most_events) {
        HR_TRY(hr_next_chunk(&run->source.events, &run->source.chunk, error));
        if (run->source.events.n_events == run->source.chunk.n_events)
            HR_TRY(write_conditions(run, error));
        HR_TRY(write_chunk(run, error));
        HR_TRY(hr_tell_progress(request, "events", run->source.events.n_events, run->source.events.most_events, error));
    }
    json_t *summary = json_pack("{sI sO}", "events", (json_int_t)run->source.events.n_events, "rows", run->output.rows);
    HR_TRY(hr_give_result(request, summary, HEPRECO_DONE, error));
    HR_TRY(hr_finish_output(&run->output, json_incref(summary), error));
    fprintf(request->result->text, "%" PRId64 " simulated event%s, in %s\n", run->source.events.n_events,
            run->source.events.n_events == 1 ? "" : "s", request->output);
    return HEPRECO_OK;
}

static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    simulation run = {0};
    hepreco_status status = simulate(&run, request, error);
    hr_close_output(&run.output, status);
    hr_free_source(&run.source);
    return status;
}

const hr_command hr_simulate_command = {
    {"simulate", "write simulated events with their truth", "CHAIN -o DIR",
     "Writes simulated events, their truth and their conditions. An event depends only on the options, "
     "the seed and its number.\vExamples:\n"
     "  hepreco simulate pixel --events 20 --set pileup=80 -o sim\n"
     "  hepreco simulate pixel --raw -o raw       a folder for pixeltrack-standalone\n"
     "  hepreco pixel sim -o out && hepreco score pixel out sim"},
    HR_SIMULATE,
    NULL,
    run_tool};

/* `hepreco simulate`. */
#include "io/output.h"
#include "io/record.h"
#include "tools/command.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    hr_chain_setup setup;
    hr_event_source source;
    hr_output output;
    hr_chunk chunk;
    json_t *rows;
} simulation;

static const hr_native_format *native_format(const simulation *run)
{
    const hr_native_format *format = run->setup.tools->native_format;
    return format && hr_dataset_find(&run->chunk.tables, format->frame) ? format : NULL;
}

static hepreco_status write_conditions(simulation *run, hr_error *error)
{
    const hr_dataset *conditions = &run->setup.conditions;
    const hr_native_format *native = native_format(run);
    if (native) {
        run->output.other_files = native->files;
        return native->begin(&run->setup, conditions, run->output.work, error);
    }
    for (int i = 0; i < conditions->n; i++)
        HR_TRY(hr_write_table(&run->output, conditions->names[i], &conditions->frames[i].table, -1, error));
    return hr_write_conditions(&run->output, error);
}

static hepreco_status write_chunk(simulation *run, hr_error *error)
{
    const hr_kind *kind = run->setup.kind;
    const hr_dataset *tables = &run->chunk.tables;
    const hr_native_format *native = native_format(run);
    for (int i = 0; i < tables->n; i++) {
        const char *name = tables->names[i];
        if (native && strcmp(name, native->frame) == 0) {
            HR_TRY(native->append(&run->setup, &tables->frames[i], run->output.work, error));
            continue;
        }
        int place = hr_find_schema(kind->tables, kind->n_tables, name);
        json_int_t before = json_integer_value(json_object_get(run->rows, name));
        json_object_set_new(run->rows, name, json_integer(before + tables->frames[i].table.n_rows));
        HR_TRY(hr_write_table(&run->output, name, &tables->frames[i].table,
                              place < 0 ? 0 : kind->tables[place].event_position, error));
    }
    for (int64_t event = 0; event < run->chunk.n_events; event++)
        HR_TRY(hr_add_event(&run->output, hepreco_table_event_number(&tables->frames[0].table, event), HR_EVENT_DONE,
                            error));
    return hr_write_events(&run->output, error);
}

static hepreco_status simulate(simulation *run, const hepreco_request *request, hr_error *error)
{
    if (request->n_inputs || !request->output || request->events == 0)
        return hr_fail(error, HEPRECO_ERR_USAGE, "simulate needs -o DIR and one event at least, and takes no input");

    HR_TRY(hr_open_setup(&run->setup, request, true, false, error));
    HR_TRY(hr_open_source(&run->source, &run->setup, error));
    HR_TRY(hr_open_output(&run->output, &run->source, "simulate", NULL, error));
    while (run->source.n_events < run->source.most_events) {
        HR_TRY(hr_next_chunk(&run->source, &run->chunk, error));
        if (run->source.n_events == run->chunk.n_events)
            HR_TRY(write_conditions(run, error));
        HR_TRY(write_chunk(run, error));
        HR_TRY(hr_tell_progress(request, "events", run->source.n_events, run->source.most_events, error));
    }
    json_t *summary = json_pack("{sI sO}", "events", (json_int_t)run->source.n_events, "rows", run->rows);
    HR_TRY(hr_give_result(request, summary, HEPRECO_DONE, error));
    HR_TRY(hr_finish_output(&run->output, json_incref(summary), error));
    fprintf(request->result->text, "%" PRId64 " simulated event%s, in %s\n", run->source.n_events,
            run->source.n_events == 1 ? "" : "s", request->output);
    return HEPRECO_OK;
}

static hepreco_status run_tool(hepreco_request *request, hr_error *error)
{
    simulation run = {.rows = json_object()};

    hepreco_status status = simulate(&run, request, error);
    hr_close_output(&run.output, status);
    hr_free_chunk(&run.chunk);
    hr_close_source(&run.source);
    hr_close_setup(&run.setup);
    json_decref(run.rows);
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

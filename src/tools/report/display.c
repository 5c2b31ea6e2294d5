#include "tools/report/display.h"

#include "tools/json.h"
#include "tools/report/plots.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    hr_task task;
    hr_event_source source;
    hr_chunk chunk;
} replay;

static hepreco_status find_event(replay *again, int64_t number, hr_error *error)
{
    hr_event_source *source = &again->source;
    HR_TRY(hr_open_source(source, &again->task, error));
    source->chunk_weight = 0, source->chunk_events = 1;
    if (again->task.simulator)
        source->n_events = number, source->most_events = number + 1;
    do
        HR_TRY(hr_next_chunk(source, &again->chunk, error));
    while (again->chunk.n_events && hepreco_table_event_number(&again->chunk.tables.frames[0].table, 0) != number);
    return again->chunk.n_events ? HEPRECO_OK
                                 : hr_fail(error, HEPRECO_ERR_INPUT, "the input has no event %" PRId64, number);
}

/* The event's input of that name, or else what the chain makes of its inputs. */
static hepreco_status get_table(replay *again, const char *name, const hepreco_table **table, hr_error *error)
{
    hr_task *task = &again->task;
    const hr_frame *input =
        hr_chunk_input(task, &again->chunk, hr_find_schema(task->kind->tables, task->kind->n_tables, name));
    task->session.stop_after = name;
    if (!input)
        HR_TRY(hr_run_chunk(&again->source, &again->chunk, error));
    *table = input ? &input->table : hepreco_output(task->session.chain, name);
    return HEPRECO_OK;
}

/* Tracks come sorted by ROF; if they do not, any ROF with tracks will do. */
static int32_t busiest_rof(const hepreco_table *tracks)
{
    double best = 0;
    for (int64_t row = 0, length = 0, most = 0; row < tracks->n_rows; row++) {
        double rof = hr_cell_or(tracks, "rof", row, 0);
        length = row && rof == hr_cell_or(tracks, "rof", row - 1, 0) ? length + 1 : 1;
        if (length > most)
            most = length, best = rof;
    }
    return (int32_t)best;
}

static bool is_shown(const hepreco_table *table, int64_t row, const hr_display_choice *choice)
{
    return hr_cell_or(table, "rof", row, choice->rof) == choice->rof;
}

static json_t *tracks_as_json(const hepreco_table *hits, const hr_dataset *results, hr_display_choice *choice)
{
    const hr_frame *tracks = hr_dataset_find(results, "tracks"), *vertices = hr_dataset_find(results, "vertices");
    bool has_rofs = hepreco_table_column(hits, "rof");
    if (!choice->has_rof)
        choice->rof = busiest_rof(&tracks->table), choice->has_rof = true;
    json_t *points = json_array(), *lines = json_array(), *origins = json_array();
    for (int64_t row = 0; row < hits->n_rows; row++)
        if (is_shown(hits, row, choice))
            json_array_append_new(
                points,
                json_pack("[Ifff]", (json_int_t)hr_cell_or(hits, has_rofs ? "cluster" : "hit", row, (double)row),
                          hr_cell_or(hits, "x", row, 0), hr_cell_or(hits, "y", row, 0), hr_cell_or(hits, "z", row, 0)));
    for (int64_t row = 0; row < tracks->table.n_rows; row++)
        if (is_shown(&tracks->table, row, choice) && !hr_is_rejected_row(tracks, row))
            json_array_append_new(lines,
                                  json_pack("{so so}", "pt", hr_json_number(hr_cell_or(&tracks->table, "pt", row, NAN)),
                                            "hits", hr_json_cell(hepreco_table_column(&tracks->table, "hits"), row)));
    for (int64_t row = 0; vertices && row < vertices->table.n_rows; row++)
        if (is_shown(&vertices->table, row, choice))
            json_array_append_new(origins, hr_json_number(hr_cell_or(&vertices->table, "z", row, NAN)));
    return json_pack("{sI so* so so so}", "event", (json_int_t)choice->event, "rof",
                     has_rofs ? json_integer(choice->rof) : NULL, "hits", points, "tracks", lines, "vertices", origins);
}

static hepreco_status draw(json_t *run, replay *again, bool is_ours, const hr_dataset *results,
                           hr_display_choice *choice, hr_error *error)
{
    const hepreco_table *input, *fits = NULL;
    HR_TRY(find_event(again, choice->event, error));
    HR_TRY(get_table(again, again->task.frontend->input, &input, error));
    if (hr_dataset_find(results, "tracks"))
        return json_object_set_new(run, "display", tracks_as_json(input, results, choice)) ? hr_out_of_memory(error)
                                                                                           : HEPRECO_OK;
    const hepreco_table *hits = &hr_dataset_find(results, "hits")->table;
    if (hepreco_table_column(hits, "oot0"))
        fits = hits;
    else if (is_ours)
        HR_TRY(get_table(again, "amplitudes", &fits, error));
    json_t *pulses = hr_pulses_as_json(again->task.session.chain, input, hits, fits, choice);
    return json_object_set_new(run, "pulses", pulses) ? hr_out_of_memory(error) : HEPRECO_OK;
}

hepreco_status hr_add_display(json_t *run, const hr_arguments *arguments, bool is_ours, const hr_dataset *results,
                              hr_display_choice *choice, hr_error *error)
{
    replay again = {0};
    hepreco_status status = hr_open_task(&again.task, arguments, !arguments->n_inputs, true, error);
    status = status ? status : draw(run, &again, is_ours, results, choice, error);
    hr_free_chunk(&again.chunk);
    hr_close_source(&again.source);
    hr_close_task(&again.task);
    return status;
}

#include "tools/report/display.h"

#include "tools/compare/identity.h"
#include "tools/report/plots.h"

#include <inttypes.h>
#include <math.h>

static hepreco_status find_event(hr_replay *again, int64_t number, hr_error *error)
{
    hr_event_source *source = &again->source.events;
    HR_TRY(hr_open_source(source, &again->source.setup, error));
    source->chunk_weight = 0, source->chunk_events = 1;
    if (again->source.setup.simulator)
        source->n_events = number, source->most_events = number + 1;
    do
        HR_TRY(hr_next_chunk(source, &again->source.chunk, error));
    while (again->source.chunk.n_events &&
           hepreco_table_event_number(&again->source.chunk.tables.frames[0].table, 0) != number);
    return again->source.chunk.n_events ? HEPRECO_OK
                                        : hr_fail(error, HEPRECO_ERR_INPUT, "the input has no event %" PRId64, number);
}

hepreco_status hr_replayed_table(hr_replay *again, const char *name, const hepreco_table **table, hr_error *error)
{
    hr_chain_setup *setup = &again->source.setup;
    const hr_frame *input =
        hr_chunk_input(setup, &again->source.chunk, hr_find_schema(setup->kind->tables, setup->kind->n_tables, name));
    setup->stop_after = name;
    if (!input)
        HR_TRY(hr_run_chunk(&again->source.events, &again->source.chunk, error));
    *table = input ? &input->table : hepreco_output(setup->chain, name);
    return HEPRECO_OK;
}

/* Tracks come sorted by their part of the event; if they do not, any part with tracks will do. */
static int32_t busiest_part(const hepreco_table *tracks, const char *column)
{
    double best = 0;
    for (int64_t row = 0, length = 0, most = 0; row < tracks->n_rows; row++) {
        double part = hr_cell_or(tracks, column, row, 0);
        length = row && part == hr_cell_or(tracks, column, row - 1, 0) ? length + 1 : 1;
        if (length > most)
            most = length, best = part;
    }
    return (int32_t)best;
}

static bool is_shown(const hepreco_table *table, int64_t row, const hr_display_choice *choice)
{
    return hr_cell_or(table, choice->part_column, row, choice->part) == choice->part;
}

static hepreco_status draw_tracks(hr_replay *again, const hepreco_table *hits, const hr_dataset *results,
                                  hr_display_choice *choice, json_t **drawn, hr_error *error)
{
    const hr_frame *tracks = hr_dataset_find(results, "tracks"), *vertices = hr_dataset_find(results, "vertices");
    const hr_chain_tools *tools = again->source.setup.tools;
    const char *number = hr_find_identity(hr_rules_of(tools->kind), tools->input)->number;
    if (!choice->has_part)
        choice->part = busiest_part(&tracks->table, choice->part_column), choice->has_part = true;
    json_t *points = json_array(), *lines = json_array(), *origins = json_array();
    for (int64_t row = 0; row < hits->n_rows; row++)
        if (is_shown(hits, row, choice))
            json_array_append_new(points, json_pack("[Ifff]", (json_int_t)hr_cell_or(hits, number, row, (double)row),
                                                    hr_cell_or(hits, "x", row, 0), hr_cell_or(hits, "y", row, 0),
                                                    hr_cell_or(hits, "z", row, 0)));
    for (int64_t row = 0; row < tracks->table.n_rows; row++)
        if (is_shown(&tracks->table, row, choice) && !hr_is_rejected_row(tools, "tracks", tracks, row))
            json_array_append_new(lines,
                                  json_pack("{so so}", "pt", hr_json_number(hr_cell_or(&tracks->table, "pt", row, NAN)),
                                            "hits", hr_json_cell(hepreco_table_column(&tracks->table, "hits"), row)));
    for (int64_t row = 0; vertices && row < vertices->table.n_rows; row++)
        if (is_shown(&vertices->table, row, choice))
            json_array_append_new(origins, hr_json_number(hr_cell_or(&vertices->table, "z", row, NAN)));
    *drawn = json_pack("{sI}", "event", (json_int_t)choice->event);
    if (choice->part_column)
        json_object_set_new(*drawn, choice->part_column, json_integer(choice->part));
    json_t *rest = json_pack("{so so so}", "hits", points, "tracks", lines, "vertices", origins);
    return json_object_update_new(*drawn, rest) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

const hr_drawing *hr_drawing_of(const hr_chain_tools *tools)
{
    static const hr_drawing tracks = {
        "display", draw_tracks,
        .distributions = {{"tracks", {"pt", "pT (GeV)", {0.01, 1000}, {50}, true}},
                          {"tracks", {"eta", "eta", {-5, 5}, {50}, false}},
                          {"tracks", {"phi", "phi (rad)", {-M_PI, 2 * M_PI}, {48}, false}},
                          {"tracks", {"n_hits", "hits", {-0.5, 63.5}, {64}, false}},
                          {"tracks", {"chi2", "chi2", {1e-3, 1e4}, {42}, true}},
                          {"vertices", {"z", "z (cm)", {-32, 32}, {32}, false}}}};
    return tools->drawing ? tools->drawing : &tracks;
}

static hepreco_status draw(json_t *run, hr_replay *again, const hr_dataset *results, hr_display_choice *choice,
                           hr_error *error)
{
    const hr_drawing *drawing = hr_drawing_of(again->source.setup.tools);
    const hepreco_table *input;
    json_t *drawn;
    HR_TRY(find_event(again, choice->event, error));
    HR_TRY(hr_replayed_table(again, again->source.setup.tools->input, &input, error));
    HR_TRY(drawing->draw(again, input, results, choice, &drawn, error));
    return json_object_set_new(run, drawing->key, drawn) ? hr_out_of_memory(error) : HEPRECO_OK;
}

hepreco_status hr_add_display(json_t *run, const hepreco_request *request, bool is_ours, const hr_dataset *results,
                              hr_display_choice *choice, hr_error *error)
{
    hr_replay again = {.is_ours = is_ours};
    hepreco_status status = hr_open_setup(&again.source.setup, request, !request->n_inputs, true, error);
    status = status ? status : draw(run, &again, results, choice, error);
    hr_free_source(&again.source);
    return status;
}

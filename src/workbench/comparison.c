#include "workbench/comparison.h"

#include "workbench/json.h"
#include "workbench/operand.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_ROWS = 50,       /* from this many on, two tables of which ... */
    ONE_MATCH_IN = 1000, /* ... less than this share matches are taken to be of other events */
    PEERS_NO_MODULE = 9999
};

typedef struct {
    const hr_comparison_request *request;
    hr_operand operands[2];
    const hr_kind *kind; /* NULL for two files that are no chain's */
    hr_renumbering numbers[HR_MAX_TABLES];
    json_t *stages, *seen_columns;
    hr_pairing pairing;
} comparison;

static void free_pairing(hr_pairing *pairing)
{
    for (int side = 0; side < 2; side++) {
        hr_frame_free(&pairing->sides[side].frame);
        free(pairing->sides[side].partners);
    }
    free(pairing->columns);
    *pairing = (hr_pairing){0};
}

static void choose_identity(comparison *run, const hr_schema *schema)
{
    const hr_identity *known = schema ? hr_find_identity(run->kind->name, schema->name) : NULL;
    hr_identity *identity = &run->pairing.identity;
    *identity = known ? *known : (hr_identity){0};
    for (int c = 0; schema && !known && c < schema->n_columns && c < HR_MAX_KEYS; c++)
        identity->keys[c] = schema->columns[c].name;
    if (!run->request->keys[0])
        return;
    memcpy((void *)identity->keys, (const void *)run->request->keys, sizeof identity->keys);
    identity->more_keys[0] = identity->position[0] = NULL;
    identity->number_is_a_hint = false;
}

static hepreco_status read_side(comparison *run, int side, const hr_schema *schema, hr_error *error)
{
    const hr_identity *identity = &run->pairing.identity;
    hr_side *to = &run->pairing.sides[side];
    HR_TRY(hr_read_operand(&run->operands[side], schema, identity->keys, &to->frame, to->file, error));
    const char *const *needed[] = {identity->keys, identity->position};
    for (int i = 0; i < HR_COUNT(needed); i++)
        for (const char *const *name = needed[i]; *name; name++)
            if (hr_frame_find(&to->frame, *name) < 0)
                return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no column '%s', by which its rows are matched",
                               to->file, *name);
    int32_t *modules = schema && strcmp(schema->name, "digis") == 0 && strcmp(run->kind->name, "pixel") == 0
                           ? hr_frame_data(&to->frame, "module")
                           : NULL;
    if (!(to->partners = calloc((size_t)to->frame.table.n_rows + 1, sizeof *to->partners)))
        return hr_out_of_memory(error);
    for (int64_t row = 0; row < to->frame.table.n_rows; row++) {
        to->partners[row] = HR_UNMATCHED;
        if (modules && modules[row] == PEERS_NO_MODULE)
            modules[row] = -1;
    }
    to->events = hr_frame_data(&to->frame, "event");
    return to->events ? hr_add_events(&run->operands[side], to->events, to->frame.table.n_rows, error) : HEPRECO_OK;
}

/* A file without event numbers is the one event that its folder, or else the other side, has. */
static hepreco_status give_event(comparison *run, int side, hr_error *error)
{
    hr_side *to = &run->pairing.sides[side];
    const hr_operand *guide = &run->operands[run->operands[side].n_events ? side : !side];
    if (guide->n_events > 1)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no column 'event', and %s has %" PRId64 " events", to->file,
                       guide->path, guide->n_events);
    int64_t number = guide->n_events ? guide->events[0] : 0;
    HR_TRY(hr_frame_add_columns(&to->frame, &(hr_column_spec){"event", HEPRECO_I64, false, HR_REQUIRED}, 1, error));
    int64_t *events = hr_frame_data(&to->frame, "event");
    for (int64_t row = 0; row < to->frame.table.n_rows; row++)
        events[row] = number;
    to->events = events;
    return hr_add_events(&run->operands[side], &number, 1, error);
}

static hepreco_status other_events(const comparison *run, int side, int64_t event, hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_INPUT,
                   "they are of other events: %s has event %" PRId64 ", and %s has nothing of it; `--events common` "
                   "compares those that both have, and `--events all` counts the others' objects as missing or extra",
                   run->operands[side].path, event, run->operands[!side].path);
}

/* `is_sparse`: most events have no rows in this table, so it says nothing of which there are. */
static hepreco_status choose_events(comparison *run, bool is_sparse, hr_error *error)
{
    for (int side = 0; side < 2 && run->request->events != HR_ALL_EVENTS; side++) {
        hr_side *own = &run->pairing.sides[side];
        const hr_operand *other = &run->operands[!side];
        bool is_shared = true;
        for (int64_t row = 0; row < own->frame.table.n_rows && (other->lists_events || !is_sparse); row++) {
            if (row == 0 || own->events[row] != own->events[row - 1])
                is_shared = hr_has_event(other, own->events[row]);
            if (!is_shared && run->request->events == HR_SAME_EVENTS)
                return other_events(run, side, own->events[row], error);
            own->partners[row] = is_shared ? HR_UNMATCHED : HR_LEFT_OUT;
        }
    }
    return HEPRECO_OK;
}

/* False if the column holds numbers that each program may choose, of a table that is not there to translate them. */
static bool find_link(const comparison *run, hr_shared_column *column)
{
    const hr_link *link = run->kind ? hr_find_link(run->kind->name, column->name) : NULL;
    if (!link)
        return true;
    column->link = &run->numbers[hr_find_schema(run->kind->tables, run->kind->n_tables, link->table)];
    return column->link->is_known || link->is_of_input || column->is_key;
}

static bool is_named(const char *name, const char *wanted) { return wanted && strcmp(name, wanted) == 0; }

static hepreco_status share_columns(comparison *run, const hr_schema *schema, json_t *result, hr_error *error)
{
    hr_pairing *pairing = &run->pairing;
    const hr_identity *identity = &pairing->identity;
    const hepreco_table *tables[] = {&pairing->sides[0].frame.table, &pairing->sides[1].frame.table};
    if (!(pairing->columns = calloc((size_t)tables[0]->n_columns, sizeof *pairing->columns)))
        return hr_out_of_memory(error);
    json_t *only[] = {json_array(), json_array()};
    json_object_set_new(result, "only_in_a", only[0]);
    json_object_set_new(result, "only_in_b", only[1]);
    int n_values = 0;
    for (int side = 0; side < 2; side++)
        for (const hepreco_column *in = tables[side]->columns; in < tables[side]->columns + tables[side]->n_columns;
             in++) {
            const char *name = in->name;
            hr_shared_column column = {name,
                                       {in, hepreco_table_column(tables[!side], name)},
                                       .is_key = hr_is_listed(identity->keys, name) ||
                                                 hr_is_listed(identity->more_keys, name),
                                       .is_grouping = is_named(name, identity->grouping),
                                       .is_text = !schema || !is_named(name, schema->labelled_column)};
            json_object_set_new_nocheck(run->seen_columns, name, json_true());
            if (is_named(name, "event") || (!column.is_key && is_named(name, identity->number)))
                continue;
            n_values += column.in[1] && !column.is_key;
            if (!column.is_key && hr_is_listed(run->request->ignored, name))
                continue;
            if (!column.in[1])
                json_array_append_new(only[side], hr_json_text(name));
            else if (side == 0 && find_link(run, &column))
                pairing->columns[pairing->n_columns++] = column;
        }
    if (n_values || !json_array_size(only[0]) || !json_array_size(only[1]))
        return HEPRECO_OK;
    return hr_fail(error, HEPRECO_ERR_INPUT,
                   "they have other columns, with no value in common: %s has '%s', %s has '%s'", pairing->sides[0].file,
                   json_string_value(json_array_get(only[0], 0)), pairing->sides[1].file,
                   json_string_value(json_array_get(only[1], 0)));
}

static hepreco_status check_likeness(const comparison *run, const json_t *result, hr_error *error)
{
    json_int_t matched = hr_json_count(result, "matched"), alike = matched - run->pairing.n_by_number,
               n_a = matched + hr_json_count(result, "missing"), n_b = matched + hr_json_count(result, "extra"),
               fewer = n_a < n_b ? n_a : n_b;
    if (fewer < FEW_ROWS || alike * ONE_MATCH_IN >= fewer || run->request->events == HR_ALL_EVENTS)
        return HEPRECO_OK;
    return hr_fail(
        error, HEPRECO_ERR_INPUT,
        "they seem to be of other events, or to number their hits differently: %lld of %lld %s match in %s and "
        "%s; `--events all` compares them all the same",
        alike, fewer, run->pairing.table, run->pairing.sides[0].file, run->pairing.sides[1].file);
}

/* `place` is -1 for two files that are no chain's. */
static hepreco_status compare_table(comparison *run, int place, hr_error *error)
{
    hr_pairing *pairing = &run->pairing;
    const hr_schema *schema = place < 0 ? NULL : &run->kind->tables[place];
    pairing->table = schema ? schema->name : "rows";
    choose_identity(run, schema);
    hr_error errors[2] = {0};
#pragma omp parallel for num_threads(2)
    for (int side = 0; side < 2; side++)
        errors[side].status = read_side(run, side, schema, &errors[side]);
    if (errors[0].status || errors[1].status)
        return (*error = errors[!errors[0].status]).status;
    for (int side = 0; side < 2; side++)
        if (!pairing->sides[side].events)
            HR_TRY(give_event(run, side, error));
    HR_TRY(choose_events(run, schema && !hr_find_identity(run->kind->name, schema->name), error));

    json_t *result =
        json_pack("{ss so so sI sI}", "stage", pairing->table, "file_a", hr_json_text(pairing->sides[0].file), "file_b",
                  hr_json_text(pairing->sides[1].file), "rows_a", (json_int_t)pairing->sides[0].frame.table.n_rows,
                  "rows_b", (json_int_t)pairing->sides[1].frame.table.n_rows);
    if (json_array_append_new(run->stages, result) != 0)
        return hr_out_of_memory(error);
    HR_TRY(share_columns(run, schema, result, error));
    HR_TRY(hr_match_rows(pairing, run->request->window, error));
    HR_TRY(hr_list_differences(pairing, &run->request->tolerances, result, error));
    if (json_array_size(run->stages) == 1)
        HR_TRY(check_likeness(run, result, error));
    if (schema && pairing->identity.number)
        HR_TRY(hr_learn_numbers(pairing, &run->numbers[place], error));
    free_pairing(pairing);
    return HEPRECO_OK;
}

/* Sets the kind, and returns a bit for each of its tables that is compared. */
static uint32_t choose_tables(comparison *run, json_t *result)
{
    const hr_operand *operands = run->operands;
    int k = 0;
    while (k < HR_N_KINDS && !(operands[0].tables[k] & operands[1].tables[k]))
        k++;
    if (k == HR_N_KINDS)
        return 0;
    run->kind = hr_kinds[k];
    json_object_set_new(result, "chain", json_string(run->kind->name));
    uint32_t common = operands[0].tables[k] & operands[1].tables[k];
    if (operands[0].is_file || operands[1].is_file) { /* a file that may be several is the last of them */
        while (common & (common - 1))
            common &= common - 1;
        return common;
    }
    for (int side = 0; side < 2; side++)
        for (int t = 0; t < run->kind->n_tables; t++)
            if (operands[side].tables[k] & ~common & HR_BIT(t))
                json_array_append_new(json_object_get(result, side ? "only_in_b" : "only_in_a"),
                                      json_string(run->kind->tables[t].name));
    return common;
}

static hepreco_status nothing_in_common(comparison *run, hr_error *error)
{
    char contents[2][200];
    bool are_files = run->operands[0].is_file && run->operands[1].is_file;
    for (int side = 0; side < 2; side++) {
        hr_recognise_operand(&run->operands[side], NULL, NULL);
        hr_describe_operand(&run->operands[side], contents[side], sizeof contents[side]);
    }
    const char *chain = run->request->chain, *stage = run->request->stage;
    return hr_fail(
        error, HEPRECO_ERR_INPUT, "they have no %s%s%s in common: %s has %s, and %s has %s%s", chain ? chain : "",
        chain ? " " : "", stage ? stage : "table", run->operands[0].path, contents[0], run->operands[1].path,
        contents[1],
        are_files ? "; tracks need the column 'hits', vertices 'z' and crystals 'id', or name others with --key" : "");
}

static hepreco_status check_lists(const comparison *run, hr_error *error)
{
    const hr_operand *operands = run->operands;
    for (int side = 0; side < 2 && operands[0].lists_events && operands[1].lists_events; side++)
        for (int64_t i = 0; i < operands[side].n_events && run->request->events == HR_SAME_EVENTS; i++)
            if (!hr_has_event(&operands[!side], operands[side].events[i]))
                return other_events(run, side, operands[side].events[i], error);
    return HEPRECO_OK;
}

/* A misspelt name must not pass for a tolerance. */
static hepreco_status check_names(const comparison *run, hr_error *error)
{
    const hr_comparison_request *request = run->request;
    for (int i = 0; i < HR_MAX_TOLERANCES; i++) {
        const char *names[] = {request->ignored[i], request->tolerances.limits[i].column};
        for (int k = 0; k < HR_COUNT(names); k++)
            if (names[k] && !json_object_get(run->seen_columns, names[k]))
                return hr_fail(error, HEPRECO_ERR_USAGE, "none of these tables has a column '%s'", names[k]);
    }
    return HEPRECO_OK;
}

static hepreco_status conclude(const comparison *run, json_t *result, hr_error *error)
{
    int64_t n_common = 0;
    for (int64_t i = 0; i < run->operands[0].n_events; i++)
        n_common += hr_has_event(&run->operands[1], run->operands[0].events[i]);
    if (!n_common && run->request->events == HR_COMMON_EVENTS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s and %s have no event in common", run->operands[0].path,
                       run->operands[1].path);
    bool is_identical = true;
    json_t *stage, *first = json_null();
    size_t i;
    json_array_foreach (run->stages, i, stage) {
        is_identical &= json_is_true(json_object_get(stage, "identical"));
        first = json_is_null(first) ? json_object_get(stage, "first_difference") : first;
    }
    json_t *verdict = json_pack("{sI sb sb sO sO}", "events", (json_int_t)n_common, "passes", json_is_null(first),
                                "identical", is_identical, "first_difference", first, "stages", run->stages);
    return json_object_update_new(result, verdict) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

static hepreco_status compare_all(comparison *run, json_t *result, hr_error *error)
{
    const hr_comparison_request *request = run->request;
    json_t *start = json_pack("{so so sn s[] s[]}", "a", hr_json_text(request->paths[0]), "b",
                              hr_json_text(request->paths[1]), "chain", "only_in_a", "only_in_b");
    if (json_object_update_new(result, start) != 0 || !run->stages || !run->seen_columns)
        return hr_out_of_memory(error);
    for (int side = 0; side < 2; side++) {
        HR_TRY(hr_open_operand(&run->operands[side], request->paths[side], error));
        hr_recognise_operand(&run->operands[side], request->chain, request->stage);
    }
    uint32_t tables = choose_tables(run, result);
    if (!tables && !(request->keys[0] && run->operands[0].is_file && run->operands[1].is_file))
        return nothing_in_common(run, error);
    if (request->keys[0] && tables & (tables - 1))
        return hr_fail(error, HEPRECO_ERR_USAGE, "--key is for one table: choose it with --stage");
    HR_TRY(check_lists(run, error));
    if (!tables)
        HR_TRY(compare_table(run, -1, error));
    for (int t = 0; t < HR_MAX_TABLES; t++)
        if (tables & HR_BIT(t))
            HR_TRY(compare_table(run, t, error));
    HR_TRY(check_names(run, error));
    return conclude(run, result, error);
}

hepreco_status hr_compare(const hr_comparison_request *request, json_t *result, hr_error *error)
{
    comparison run = {request, .stages = json_array(), .seen_columns = json_object()};
    hepreco_status status = compare_all(&run, result, error);
    free_pairing(&run.pairing);
    for (int t = 0; t < HR_MAX_TABLES; t++)
        free(run.numbers[t].entries);
    hr_close_operand(&run.operands[0]);
    hr_close_operand(&run.operands[1]);
    json_decref(run.stages);
    json_decref(run.seen_columns);
    return status;
}

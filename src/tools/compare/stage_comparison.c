#include "tools/compare/comparison.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FEW_ROWS = 50,      /* from this many on, two tables of which ... */
    ONE_MATCH_IN = 1000 /* ... less than this share matches are taken to be of other events */
};

static const hr_schema *schema_of(const hr_comparison *run, const hr_stage_comparison *stage)
{
    return stage->place < 0 ? NULL : &run->kind->tables[stage->place];
}

static void choose_identity(const hr_comparison *run, const hr_schema *schema, hr_identity *identity)
{
    const hr_identity *known =
        schema && schema->n_columns ? hr_find_identity(hr_rules_of(run->kind), schema->name) : NULL;
    *identity = known ? *known : (hr_identity){0};
    for (int c = 0; schema && !known && c < schema->n_columns && c < HR_MAX_KEYS; c++)
        identity->keys[c] = schema->columns[c].name;
    if (!run->request->keys[0])
        return;
    memcpy((void *)identity->keys, (const void *)run->request->keys, sizeof identity->keys);
    identity->more_keys[0] = identity->position[0] = NULL;
    identity->number_is_a_hint = false;
}

static hepreco_status read_side(hr_comparison *run, hr_stage_comparison *stage, int side, const int64_t *event,
                                hr_error *error)
{
    const hr_schema *schema = schema_of(run, stage);
    const hr_identity *identity = &stage->pairing.identity;
    hr_side *to = &stage->pairing.sides[side];
    if (!to->reader)
        HR_TRY(hr_open_side(&run->outputs[side], schema, identity->keys, event, to, error));
    hr_frame_clear(&to->frame);
    HR_TRY(event ? hr_reader_read_event(to->reader, &to->frame, *event, error)
                 : hr_reader_read(to->reader, &to->frame, error));
    const char *const *needed[] = {identity->keys, identity->position};
    for (int i = 0; i < HR_COUNT(needed); i++)
        for (const char *const *name = needed[i]; *name; name++)
            if (hr_frame_find(&to->frame, *name) < 0)
                return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no column '%s', by which its rows are matched",
                               to->file, *name);
    int32_t *values = identity->none_column ? hr_frame_data(&to->frame, identity->none_column) : NULL;
    const int64_t *events = hr_frame_data(&to->frame, "event"), n_rows = to->frame.table.n_rows;
    free(to->partners);
    free(to->events);
    to->partners = calloc((size_t)n_rows + 1, sizeof *to->partners);
    to->events = calloc((size_t)n_rows + 1, sizeof *to->events);
    if (!to->partners || !to->events)
        return hr_out_of_memory(error);
    for (int64_t row = 0; row < n_rows; row++) {
        to->partners[row] = HR_UNMATCHED;
        to->events[row] = event ? *event : events ? events[row] : 0;
        if (values && values[row] == identity->none)
            values[row] = -1;
    }
    stage->n_rows[side] += n_rows;
    return events && !event ? hr_add_events(&run->outputs[side], events, n_rows, error) : HEPRECO_OK;
}

typedef struct {
    hr_comparison *run;
    hr_stage_comparison *stage;
    const int64_t *event;
    hr_error errors[2];
} reading;

static void read_one_side(void *context, int64_t side)
{
    reading *both = context;
    both->errors[side].status = read_side(both->run, both->stage, (int)side, both->event, &both->errors[side]);
}

/* A file without event numbers is the one event that its folder, or else the other side, has. */
static hepreco_status give_event(hr_comparison *run, hr_side *to, int side, hr_error *error)
{
    const hr_compared_output *guide = &run->outputs[run->outputs[side].events.n ? side : !side];
    if (guide->events.n > 1)
        return hr_fail(error, HEPRECO_ERR_INPUT, "%s has no column 'event', and %s has %" PRId64 " events", to->file,
                       guide->path, guide->events.n);
    int64_t number = guide->events.n ? guide->events.at[0] : 0;
    for (int64_t row = 0; row < to->frame.table.n_rows; row++)
        to->events[row] = number;
    return hr_add_events(&run->outputs[side], &number, 1, error);
}

hepreco_status hr_other_events(const hr_comparison *run, int side, int64_t event, hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_INPUT,
                   "they are of other events: %s has event %" PRId64 ", and %s has nothing of it; `--events common` "
                   "compares those that both have, and `--events all` counts the others' objects as missing or extra",
                   run->outputs[side].path, event, run->outputs[!side].path);
}

static bool is_refused(const hr_comparison *run, int64_t event, int64_t part)
{
    return hr_is_refused(&run->outputs[0], event, part) || hr_is_refused(&run->outputs[1], event, part);
}

/* Leaves out what either side refused, and the events that only one has. */
static hepreco_status choose_rows(const hr_comparison *run, hr_stage_comparison *stage, int side, hr_error *error)
{
    const hr_schema *schema = schema_of(run, stage);
    const hr_compared_output *other = &run->outputs[!side];
    hr_side *own = &stage->pairing.sides[side];
    /* Most events have no rows in a list of faults, so it says nothing of which events there are. */
    bool is_sparse = schema && !hr_find_identity(hr_rules_of(run->kind), schema->name), is_left_out = false;
    bool checks_events = run->request->events != HR_ALL_EVENTS && (other->lists_events || !is_sparse);
    const hepreco_column *parts =
        schema && schema->needs ? hepreco_table_column(&own->frame.table, hr_part_column(run->kind)) : NULL;
    for (int64_t row = 0; row < own->frame.table.n_rows; row++) {
        int64_t event = own->events[row];
        if (row == 0 || event != own->events[row - 1]) {
            bool is_lacking = checks_events && !hr_has_event(other, event);
            if (is_lacking && run->request->events == HR_SAME_EVENTS)
                return hr_other_events(run, side, event, error);
            is_left_out = is_lacking || is_refused(run, event, HR_WHOLE_EVENT);
        }
        if (is_left_out || (parts && is_refused(run, event, (int64_t)hr_column_value(parts, row))))
            own->partners[row] = HR_LEFT_OUT;
    }
    return HEPRECO_OK;
}

/* False if the column holds numbers that each program may choose, of a table that is not there to translate them. */
static bool find_link(const hr_comparison *run, hr_shared_column *column)
{
    const hr_link *link = hr_find_link(hr_rules_of(run->kind), column->name);
    if (!link)
        return true;
    column->link = &run->numbers[hr_find_schema(run->kind->tables, run->kind->n_tables, link->table)];
    return column->link->is_known || link->is_of_input || column->is_key;
}

static bool is_named(const char *name, const char *wanted) { return wanted && strcmp(name, wanted) == 0; }

static bool is_key(const hr_identity *identity, const char *name)
{
    return hr_is_listed(identity->keys, name) || hr_is_listed(identity->more_keys, name);
}

static bool is_wanted(const hr_comparison *run, const hr_identity *identity, const char *name)
{
    return !is_named(name, "event") &&
           (is_key(identity, name) || !(is_named(name, identity->number) || hr_is_listed(run->request->ignored, name)));
}

static bool have_same_labels(const char *const *a, const char *const *b)
{
    while (a && b && *a && *b && strcmp(*a, *b) == 0)
        a++, b++;
    return !(a && *a) && !(b && *b);
}

static bool is_identical(const hr_shared_column *column, int64_t n_rows)
{
    const hepreco_column *a = column->in[0], *b = column->in[1];
    if (a->type != b->type || !a->offsets != !b->offsets || (column->link && column->link->entries.n) ||
        !have_same_labels(a->labels, b->labels))
        return false;
    if (a->offsets && memcmp(a->offsets, b->offsets, sizeof *a->offsets * (size_t)(n_rows + 1)) != 0)
        return false;
    return memcmp(a->data, b->data, a->stride * (size_t)(a->offsets ? a->offsets[n_rows] : n_rows)) == 0;
}

static hepreco_status share_columns(const hr_comparison *run, hr_stage_comparison *stage, hr_error *error)
{
    const hr_schema *schema = schema_of(run, stage);
    hr_pairing *pairing = &stage->pairing;
    const hepreco_table *a = &pairing->sides[0].frame.table, *b = &pairing->sides[1].frame.table;
    if (!pairing->columns && !(pairing->columns = calloc((size_t)a->n_columns + 1, sizeof *pairing->columns)))
        return hr_out_of_memory(error);
    pairing->n_columns = 0;
    for (const hepreco_column *in = a->columns; in < a->columns + a->n_columns; in++) {
        hr_shared_column column = {in->name,
                                   {in, hepreco_table_column(b, in->name)},
                                   .is_key = is_key(&pairing->identity, in->name),
                                   .is_grouping = is_named(in->name, pairing->identity.grouping),
                                   .is_text = !schema || !is_named(in->name, schema->labelled_column)};
        if (!column.in[1] || !is_wanted(run, &pairing->identity, in->name) || !find_link(run, &column))
            continue;
        column.is_identical = a->n_rows == b->n_rows && is_identical(&column, a->n_rows);
        pairing->columns[pairing->n_columns++] = column;
    }
    return HEPRECO_OK;
}

/* Names the columns that are not compared. If each side has some of its own, one may be another's under a new name. */
static hepreco_status list_other_columns(hr_comparison *run, hr_stage_comparison *stage, hr_error *error)
{
    const hr_pairing *pairing = &stage->pairing;
    json_t *only[] = {json_array(), json_array()}, *untranslated = json_array();
    bool lacks_essential = false;
    for (int side = 0; side < 2; side++) {
        const hepreco_table *own = &pairing->sides[side].frame.table, *other = &pairing->sides[!side].frame.table;
        for (const hepreco_column *in = own->columns; in < own->columns + own->n_columns; in++) {
            json_object_set_new_nocheck(run->seen_columns, in->name, json_true());
            hr_shared_column column = {in->name, .is_key = is_key(&pairing->identity, in->name)};
            if (!is_wanted(run, &pairing->identity, in->name))
                continue;
            if (!hepreco_table_column(other, in->name)) {
                json_array_append_new(only[side], hr_json_text(in->name));
                lacks_essential |= hr_is_essential(pairing->rules, in->name);
            } else if (side == 0 && !find_link(run, &column)) {
                json_array_append_new(untranslated, hr_json_text(in->name));
            }
        }
    }
    bool is_complete = run->request->columns == HR_COMMON_COLUMNS ||
                       !(lacks_essential || (json_array_size(only[0]) && json_array_size(only[1])));
    stage->result =
        json_pack("{ss so so so so so sb}", "stage", pairing->table, "file_a", hr_json_text(pairing->sides[0].file),
                  "file_b", hr_json_text(pairing->sides[1].file), "only_in_a", only[0], "only_in_b", only[1],
                  "untranslated", untranslated, "complete", is_complete);
    return stage->result ? HEPRECO_OK : hr_out_of_memory(error);
}

hepreco_status hr_compare_rows(hr_comparison *run, hr_stage_comparison *stage, const int64_t *event, hr_error *error)
{
    hr_pairing *pairing = &stage->pairing;
    const hr_schema *schema = schema_of(run, stage);
    pairing->table = schema ? schema->name : "rows";
    pairing->rules = hr_rules_of(run->kind);
    pairing->workers = run->workers;
    choose_identity(run, schema, &pairing->identity);
    reading both = {run, stage, .event = event};
    hr_share_work(run->workers, 2, read_one_side, &both);
    if (both.errors[0].status || both.errors[1].status)
        return (*error = both.errors[!both.errors[0].status]).status;
    for (int side = 0; side < 2 && !event; side++)
        if (hr_frame_find(&pairing->sides[side].frame, "event") < 0)
            HR_TRY(give_event(run, &pairing->sides[side], side, error));
    for (int side = 0; side < 2; side++)
        HR_TRY(choose_rows(run, stage, side, error));
    if (!stage->result)
        HR_TRY(list_other_columns(run, stage, error));
    HR_TRY(share_columns(run, stage, error));
    HR_TRY(hr_match_rows(pairing, run->request->window, error));
    HR_TRY(hr_add_differences(&stage->differences, pairing, &run->request->tolerances, error));
    return schema && pairing->identity.number ? hr_learn_numbers(pairing, &run->numbers[stage->place], error)
                                              : HEPRECO_OK;
}

static hepreco_status check_likeness(const hr_comparison *run, const hr_pairing *pairing, const json_t *result,
                                     hr_error *error)
{
    json_int_t matched = hr_json_count(result, "matched"), alike = matched - pairing->n_by_number,
               n_a = matched + hr_json_count(result, "missing"), n_b = matched + hr_json_count(result, "extra"),
               fewer = n_a < n_b ? n_a : n_b;
    if (fewer < FEW_ROWS || alike * ONE_MATCH_IN >= fewer || run->request->events == HR_ALL_EVENTS)
        return HEPRECO_OK;
    return hr_fail(
        error, HEPRECO_ERR_INPUT,
        "they seem to be of other events, or to number their hits differently: %lld of %lld %s match in %s and "
        "%s; `--events all` compares them all the same",
        alike, fewer, pairing->table, pairing->sides[0].file, pairing->sides[1].file);
}

hepreco_status hr_finish_stage(hr_comparison *run, hr_stage_comparison *stage, json_t *results, hr_error *error)
{
    for (int side = 0; side < 2; side++) {
        const hr_side *own = &stage->pairing.sides[side];
        json_object_set_new(stage->result, side ? "rows_b" : "rows_a", json_integer(stage->n_rows[side]));
        if (!hr_reader_ends_abruptly(own->reader))
            continue;
        char text[PATH_MAX + 100];
        snprintf(text, sizeof text, "%s ends without a line break: if it was cut off, its last value is wrong",
                 own->file);
        json_array_append_new(run->notes, hr_json_text(text));
    }
    HR_TRY(hr_list_differences(stage->differences, stage->result, error));
    if (!json_array_size(results))
        HR_TRY(check_likeness(run, &stage->pairing, stage->result, error));
    return json_array_append(results, stage->result) == 0 ? HEPRECO_OK : hr_out_of_memory(error);
}

void hr_free_stage(hr_stage_comparison *stage)
{
    for (hr_side *side = stage->pairing.sides; side < stage->pairing.sides + 2; side++) {
        hr_reader_close(side->reader);
        hr_frame_free(&side->frame);
        free(side->partners);
        free(side->events);
    }
    free(stage->pairing.columns);
    hr_free_differences(stage->differences);
    json_decref(stage->result);
    *stage = (hr_stage_comparison){0};
}

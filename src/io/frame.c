#include "io/frame.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 64, SHARE_VALUES = 1 << 16 };

struct hr_frame_column {
    int64_t value_room; /* of a list */
    char **labels;
};

/* `place` is the address of any object pointer, which is left as it is on failure. */
static bool resize(const void *place, int64_t n, size_t bytes)
{
    void *memory;
    memcpy((void *)&memory, place, sizeof memory);
    memory = reallocarray(memory, (size_t)n, bytes);
    if (memory)
        memcpy((void *)place, (const void *)&memory, sizeof memory);
    return memory;
}

static int64_t room_for(int64_t n) { return n + n / 2 + FIRST_ROOM; }

void hr_frame_free(hr_frame *frame)
{
    hr_frame_clear(frame);
    for (int c = 0; c < frame->table.n_columns; c++) {
        hepreco_column *column = &frame->table.columns[c];
        free((void *)column->name);
        free((void *)column->data);
        free((void *)column->offsets);
        for (char **label = frame->owned[c].labels; label && *label; label++)
            free(*label);
        free((void *)frame->owned[c].labels);
    }
    free(frame->table.columns);
    free((void *)frame->table.offsets);
    free((void *)frame->table.numbers);
    free((void *)frame->table.statuses);
    free((void *)frame->table.refusals);
    free(frame->lines);
    free(frame->owned);
    free(frame->fills.at);
    *frame = (hr_frame){0};
}

void hr_frame_clear(hr_frame *frame)
{
    for (int64_t event = 0; event < frame->table.n_events; event++)
        free((void *)frame->table.refusals[event].cause);
    frame->table.n_rows = frame->table.n_events = frame->table.one_event[1] = frame->fills.n = 0;
}

static hepreco_status reserve_events(hr_frame *frame, int64_t n, hr_error *error)
{
    if (n < frame->event_room)
        return HEPRECO_OK;
    if (!resize((const void *)&frame->table.offsets, room_for(n) + 1, sizeof(int64_t)) ||
        !resize((const void *)&frame->table.numbers, room_for(n), sizeof(int64_t)) ||
        !resize((const void *)&frame->table.refusals, room_for(n), sizeof(hr_refusal)) ||
        !resize((const void *)&frame->table.statuses, room_for(n), sizeof(hepreco_status)))
        return hr_out_of_memory(error);
    *(int64_t *)frame->table.offsets = 0;
    frame->event_room = room_for(n);
    return HEPRECO_OK;
}

static hepreco_status add_column(hr_frame *frame, const hr_column_spec *spec, hr_error *error)
{
    hepreco_table *table = &frame->table;
    size_t bytes = hr_type_bytes(spec->type), room = (size_t)frame->row_room + 1;
    if (!resize((const void *)&table->columns, table->n_columns + 1, sizeof *table->columns) ||
        !resize((const void *)&frame->owned, table->n_columns + 1, sizeof *frame->owned))
        return hr_out_of_memory(error);
    char *name = strdup(spec->name);
    void *data = calloc(spec->is_list ? 1 : room, bytes);
    int64_t *offsets = spec->is_list ? calloc(room, sizeof *offsets) : NULL;
    if (!name || !data || (spec->is_list && !offsets)) {
        free(name);
        free(data);
        free(offsets);
        return hr_out_of_memory(error);
    }
    frame->owned[table->n_columns] = (struct hr_frame_column){0};
    table->columns[table->n_columns++] = (hepreco_column){name, spec->type, HEPRECO_HOST, data, bytes, offsets, NULL};
    return HEPRECO_OK;
}

hepreco_status hr_frame_add_columns(hr_frame *frame, const hr_column_spec *specs, int n, hr_error *error)
{
    HR_TRY(reserve_events(frame, 0, error));
    for (int i = 0; i < n; i++)
        if (hr_frame_find(frame, specs[i].name) < 0)
            HR_TRY(add_column(frame, &specs[i], error));
    return HEPRECO_OK;
}

hepreco_status hr_frame_begin_event(hr_frame *frame, int64_t number, hr_error *error)
{
    hepreco_table *table = &frame->table;
    HR_TRY(reserve_events(frame, table->n_events + 1, error));
    ((hepreco_status *)table->statuses)[table->n_events] = HEPRECO_OK;
    ((hr_refusal *)table->refusals)[table->n_events] = (hr_refusal){0};
    ((int64_t *)table->numbers)[table->n_events++] = number;
    ((int64_t *)table->offsets)[table->n_events] = table->n_rows;
    return HEPRECO_OK;
}

/* The rows of later events move up. */
static void drop_rows(hr_frame *frame, int64_t event)
{
    hepreco_table *table = &frame->table;
    int64_t first = table->offsets[event], end = table->offsets[event + 1], n_later = table->n_rows - end;
    for (const hepreco_column *column = table->columns; n_later && column < table->columns + table->n_columns;
         column++) {
        int64_t *offsets = (int64_t *)column->offsets, to = offsets ? offsets[first] : first;
        int64_t from = offsets ? offsets[end] : end, n = offsets ? offsets[table->n_rows] - from : n_later;
        memmove((char *)column->data + column->stride * (size_t)to,
                (const char *)column->data + column->stride * (size_t)from, column->stride * (size_t)n);
        for (int64_t i = 1; offsets && i <= n_later; i++)
            offsets[first + i] = offsets[end + i] - (from - to);
    }
    if (frame->lines)
        memmove(frame->lines + first, frame->lines + end, sizeof *frame->lines * (size_t)n_later);
    for (int64_t later = event + 1; later <= table->n_events; later++)
        ((int64_t *)table->offsets)[later] -= end - first;
    table->one_event[1] = table->n_rows -= end - first;
}

/* Without memory for its cause, the event is refused all the same. */
static void refuse_at(hr_frame *frame, int64_t event, hr_refusal why)
{
    hepreco_table *table = &frame->table;
    drop_rows(frame, event);
    ((hepreco_status *)table->statuses)[event] = HEPRECO_ERR_REFUSED;
    free((void *)table->refusals[event].cause);
    ((hr_refusal *)table->refusals)[event] = (hr_refusal){why.cause ? strdup(why.cause) : NULL, why.is_bad};
}

static void refuse(hr_frame *frame, hr_refusal why)
{
    while (frame->fills.n && frame->fills.at[frame->fills.n - 1].event == frame->table.n_events - 1)
        frame->fills.n--;
    refuse_at(frame, frame->table.n_events - 1, why);
}

void hr_frame_refuse_event(hr_frame *frame, const char *why) { refuse(frame, (hr_refusal){why, false}); }

void hr_frame_refuse_data(hr_frame *frame, hr_error *error)
{
    refuse(frame, (hr_refusal){error->message, true});
    *error = (hr_error){0};
}

bool hr_frame_share_refusal(hr_frame *frame, const hepreco_table *from, int64_t event)
{
    if (!hepreco_table_event_status(from, event))
        return false;
    refuse(frame, from->refusals ? from->refusals[event] : (hr_refusal){0});
    return true;
}

static hepreco_status reserve_rows(hr_frame *frame, int64_t n, hr_error *error)
{
    if (n <= frame->row_room)
        return HEPRECO_OK;
    int64_t room = room_for(n);
    for (int c = 0; c < frame->table.n_columns; c++) {
        hepreco_column *column = &frame->table.columns[c];
        if (!(column->offsets ? resize((const void *)&column->offsets, room + 1, sizeof(int64_t))
                              : resize((const void *)&column->data, room, column->stride)))
            return hr_out_of_memory(error);
    }
    if (frame->lines && !resize((const void *)&frame->lines, room, sizeof *frame->lines))
        return hr_out_of_memory(error);
    frame->row_room = room;
    return HEPRECO_OK;
}

hepreco_status hr_frame_grow(hr_frame *frame, int64_t n, hr_error *error)
{
    hepreco_table *table = &frame->table;
    HR_TRY(reserve_rows(frame, table->n_rows + n, error));
    table->one_event[1] = ((int64_t *)table->offsets)[table->n_events] = table->n_rows += n;
    return HEPRECO_OK;
}

hepreco_status hr_frame_fill(hr_frame *frame, hr_fill fill, hr_error *error)
{
    fill.event = frame->table.n_events - 1;
    fill.number = frame->table.numbers[fill.event];
    if (!frame->workers)
        return fill.n ? fill.run(&fill, frame, error) : HEPRECO_OK;
    for (int64_t left = fill.n; left > 0; left -= fill.n, fill.to += fill.n, fill.from += fill.n) {
        fill.n = left < SHARE_VALUES ? left : SHARE_VALUES;
        if (!hr_append(&frame->fills, fill))
            return hr_out_of_memory(error);
    }
    return HEPRECO_OK;
}

static hepreco_status copy_values(const hr_fill *fill, const hr_frame *frame, hr_error *error)
{
    const hepreco_column *column = &frame->table.columns[fill->column];
    memcpy((char *)column->data + column->stride * (size_t)fill->to,
           (const char *)fill->source + column->stride * (size_t)fill->from, column->stride * (size_t)fill->n);
    return (void)error, HEPRECO_OK;
}

hepreco_status hr_frame_copy(hr_frame *frame, int column, int64_t to, const void *values, int64_t n, hr_error *error)
{
    return hr_frame_fill(frame, (hr_fill){.run = copy_values, .source = values, .column = column, .to = to, .n = n},
                         error);
}

static hepreco_status number_lines(const hr_fill *fill, const hr_frame *frame, hr_error *error)
{
    for (int64_t *lines = frame->lines + fill->to, i = 0, line = fill->from, n = fill->n; i < n; i++)
        lines[i] = line + i;
    return (void)error, HEPRECO_OK;
}

hepreco_status hr_frame_number_lines(hr_frame *frame, int64_t line, int64_t n, hr_error *error)
{
    int64_t to = frame->table.n_rows - n;
    HR_TRY(hr_frame_set_line(frame, line + n - 1, error));
    return hr_frame_fill(frame, (hr_fill){.run = number_lines, .to = to, .from = line, .n = n}, error);
}

typedef struct {
    const hr_frame *frame;
    int64_t n_shares;
} completion;

static void run_fills(void *context, int64_t share)
{
    const completion *all = context;
    hr_fill *fills = all->frame->fills.at;
    hr_error ignored;
    for (int64_t n = all->frame->fills.n, i = n * share / all->n_shares; i < n * (share + 1) / all->n_shares; i++)
        if (fills[i].run(&fills[i], all->frame, &ignored))
            fills[i].has_failed = true;
}

/* An event's first fill that failed runs again, for its message. The last event comes first, as rows move. */
static hepreco_status repeat_failed_fills(hr_frame *frame, hr_error *error)
{
    const hr_fill *failed = NULL;
    for (int64_t i = frame->fills.n - 1; i >= 0; i--) {
        const hr_fill *fill = &frame->fills.at[i];
        failed = fill->has_failed ? fill : failed;
        if (!failed || (i > 0 && fill[-1].event == fill->event))
            continue;
        hr_error why;
        if (!failed->run(failed, frame, &why))
            hr_fail(&why, HEPRECO_ERR_SYSTEM, "it could be read only at the second attempt");
        if (hr_locate(&why, "%s", failed->path) != HEPRECO_ERR_REFUSED)
            return (*error = why).status;
        refuse_at(frame, failed->event, (hr_refusal){why.message, true});
        failed = NULL;
    }
    return HEPRECO_OK;
}

hepreco_status hr_frame_complete(hr_frame *frame, hr_error *error)
{
    if (!frame || !frame->fills.n)
        return HEPRECO_OK;
    int64_t n_values = 0;
    for (int64_t i = 0; i < frame->fills.n; i++)
        n_values += frame->fills.at[i].n;
    completion all = {frame, (n_values - 1) / SHARE_VALUES + 1};
    hr_share_work(frame->workers, all.n_shares, run_fills, &all);
    hepreco_status status = repeat_failed_fills(frame, error);
    frame->fills.n = 0;
    return status;
}

hepreco_status hr_frame_add_rows(hr_frame *frame, int64_t n, hr_error *error)
{
    hepreco_table *table = &frame->table;
    int64_t first = table->n_rows;
    if (!table->n_events)
        HR_TRY(hr_frame_begin_event(frame, 0, error));
    HR_TRY(hr_frame_grow(frame, n, error));
    for (int c = 0; c < table->n_columns; c++) {
        const hepreco_column *column = &table->columns[c];
        if (!column->offsets)
            memset((char *)column->data + column->stride * (size_t)first, 0, column->stride * (size_t)n);
        for (int64_t i = 1; column->offsets && i <= n; i++)
            ((int64_t *)column->offsets)[first + i] = column->offsets[first];
    }
    if (frame->lines)
        memset(frame->lines + first, 0, sizeof *frame->lines * (size_t)n);
    return HEPRECO_OK;
}

static hepreco_status does_not_fit(const hepreco_column *column, long double value, hr_error *error)
{
    return hr_fail(error, HEPRECO_ERR_INPUT, "column '%s' cannot hold %.20Lg", column->name, value);
}

hepreco_status hr_frame_add_row(hr_frame *frame, const long double *values, int n, hr_error *error)
{
    assert(n <= frame->table.n_columns);
    HR_TRY(hr_frame_add_rows(frame, 1, error));
    for (int c = 0; c < n; c++) {
        const hepreco_column *column = &frame->table.columns[c];
        if (!column->offsets && !hr_store_value((void *)column->data, column->type, frame->table.n_rows - 1, values[c]))
            return does_not_fit(column, values[c], error);
    }
    return HEPRECO_OK;
}

static hepreco_status reserve_values(hr_frame *frame, int c, int64_t n, hr_error *error)
{
    hepreco_column *column = &frame->table.columns[c];
    if (n <= frame->owned[c].value_room)
        return HEPRECO_OK;
    if (!resize((const void *)&column->data, room_for(n), column->stride))
        return hr_out_of_memory(error);
    frame->owned[c].value_room = room_for(n);
    return HEPRECO_OK;
}

void hr_frame_expect(hr_frame *frame, int64_t times)
{
    hr_error ignored;
    reserve_rows(frame, times * frame->table.n_rows, &ignored);
    for (int c = 0; c < frame->table.n_columns; c++)
        if (frame->table.columns[c].offsets)
            reserve_values(frame, c, times * frame->table.columns[c].offsets[frame->table.n_rows], &ignored);
}

hepreco_status hr_frame_extend_list(hr_frame *frame, int column, const void *values, int64_t n, hr_error *error)
{
    const hepreco_column *list = &frame->table.columns[column];
    int64_t *end = (int64_t *)list->offsets + frame->table.n_rows;
    HR_TRY(reserve_values(frame, column, *end + n, error));
    if (n > 0 && values)
        memcpy((char *)list->data + list->stride * (size_t)*end, values, list->stride * (size_t)n);
    *end += n;
    return HEPRECO_OK;
}

/* Fills the last n rows of a column. */
static hepreco_status copy_rows(hr_frame *frame, int c, const hepreco_table *table, int64_t first, int64_t n,
                                hr_error *error)
{
    const hepreco_column *to = &frame->table.columns[c], *from = hepreco_table_column(table, to->name);
    if (!from || !from->offsets != !to->offsets)
        return hr_fail(error, HEPRECO_ERR_INPUT, "the column '%s' is missing", to->name);
    int64_t place = frame->table.n_rows - n;
    if (to->offsets) {
        int64_t *offsets = (int64_t *)to->offsets + place;
        HR_TRY(reserve_values(frame, c, offsets[0] + from->offsets[first + n] - from->offsets[first], error));
        for (int64_t i = 1; i <= n; i++)
            offsets[i] = offsets[0] + from->offsets[first + i] - from->offsets[first];
        place = offsets[0];
        n = offsets[n] - place;
        first = from->offsets[first];
    }
    if (n && from->type == to->type && from->stride == to->stride)
        return hr_frame_copy(frame, c, place, (const char *)from->data + from->stride * (size_t)first, n, error);
    int64_t copied = hr_convert((char *)to->data + to->stride * (size_t)place, to->type, from, first, n);
    return copied == n ? HEPRECO_OK : does_not_fit(to, hr_column_value(from, first + copied), error);
}

/* None of the events is refused. */
static hepreco_status append_events(hr_frame *frame, const hepreco_table *from, int64_t first, int64_t end,
                                    hr_error *error)
{
    int64_t n_rows = from->offsets[end] - from->offsets[first];
    HR_TRY(reserve_rows(frame, frame->table.n_rows + n_rows, error));
    for (int64_t event = first; event < end; event++) {
        HR_TRY(hr_frame_begin_event(frame, hepreco_table_event_number(from, event), error));
        HR_TRY(hr_frame_grow(frame, from->offsets[event + 1] - from->offsets[event], error));
    }
    if (frame->lines)
        memset(frame->lines + frame->table.n_rows - n_rows, 0, sizeof *frame->lines * (size_t)n_rows);
    for (int c = 0; c < frame->table.n_columns && first < end; c++)
        HR_TRY(copy_rows(frame, c, from, from->offsets[first], n_rows, error));
    return HEPRECO_OK;
}

hepreco_status hr_frame_append(hr_frame *frame, const hepreco_table *from, int64_t first, int64_t n, hr_error *error)
{
    for (int c = 0, wanted = frame->table.n_columns ? 0 : from->n_columns; c < wanted; c++) {
        const hepreco_column *column = &from->columns[c];
        hr_column_spec spec = {column->name, column->type, column->offsets, HR_OPTIONAL};
        HR_TRY(hr_frame_add_columns(frame, &spec, 1, error));
        int64_t place;
        for (const char *const *label = column->labels; label && *label; label++)
            HR_TRY(hr_frame_label(frame, c, *label, &place, error));
    }
    int64_t end = first + n;
    for (int64_t event = first; event < end; event++) {
        if (!hepreco_table_event_status(from, event))
            continue;
        HR_TRY(append_events(frame, from, first, event, error));
        HR_TRY(hr_frame_begin_event(frame, hepreco_table_event_number(from, event), error));
        hr_frame_share_refusal(frame, from, event);
        first = event + 1;
    }
    return n ? append_events(frame, from, first, end, error) : HEPRECO_OK;
}

hepreco_status hr_frame_set_line(hr_frame *frame, int64_t line, hr_error *error)
{
    if (!frame->lines && !(frame->lines = calloc((size_t)frame->row_room, sizeof *frame->lines)))
        return hr_out_of_memory(error);
    frame->lines[frame->table.n_rows - 1] = line;
    return HEPRECO_OK;
}

hepreco_status hr_frame_make_list(hr_frame *frame, int column, hr_error *error)
{
    int64_t *offsets = calloc((size_t)frame->row_room + 1, sizeof *offsets);
    if (!offsets)
        return hr_out_of_memory(error);
    for (int64_t row = 0; row <= frame->table.n_rows; row++)
        offsets[row] = row;
    frame->table.columns[column].offsets = offsets;
    frame->owned[column].value_room = frame->row_room;
    return HEPRECO_OK;
}

hepreco_status hr_frame_label(hr_frame *frame, int column, const char *name, int64_t *place, hr_error *error)
{
    char **labels = frame->owned[column].labels;
    if (!labels && !(labels = (char **)calloc(HR_MOST_LABELS + 1, sizeof *labels)))
        return hr_out_of_memory(error);
    frame->owned[column].labels = labels;
    frame->table.columns[column].labels = (const char *const *)labels;
    for (*place = 0; labels[*place]; ++*place)
        if (strcmp(labels[*place], name) == 0)
            return HEPRECO_OK;
    if (*place == HR_MOST_LABELS)
        return hr_fail(error, HEPRECO_ERR_INPUT, "column '%s' has more than %d different names",
                       frame->table.columns[column].name, HR_MOST_LABELS);
    labels[*place] = strdup(name);
    return labels[*place] ? HEPRECO_OK : hr_out_of_memory(error);
}

int64_t hr_frame_weight(const hr_frame *frame)
{
    int64_t weight = frame->table.n_rows;
    for (int c = 0; c < frame->table.n_columns; c++)
        weight += frame->table.columns[c].offsets ? frame->table.columns[c].offsets[frame->table.n_rows] : 0;
    return weight;
}

int hr_frame_find(const hr_frame *frame, const char *name)
{
    const hepreco_column *column = hepreco_table_column(&frame->table, name);
    return column ? (int)(column - frame->table.columns) : -1;
}

void *hr_frame_data(const hr_frame *frame, const char *name)
{
    const hepreco_column *column = hepreco_table_column(&frame->table, name);
    return column ? (void *)column->data : NULL;
}

const hr_frame *hr_dataset_find(const hr_dataset *set, const char *name)
{
    for (int i = 0; i < set->n; i++)
        if (strcmp(set->names[i], name) == 0)
            return &set->frames[i];
    return NULL;
}

hr_frame *hr_dataset_frame(hr_dataset *set, const char *name)
{
    hr_frame *frame = (hr_frame *)hr_dataset_find(set, name);
    if (frame)
        return frame;
    assert(set->n < HR_MAX_TABLES);
    set->names[set->n] = name;
    return &set->frames[set->n++];
}

hepreco_status hr_dataset_begin_event(hr_dataset *set, const hr_schema *schemas, int n, int64_t number,
                                      hr_frame **frames, hr_error *error)
{
    for (int t = 0; t < n; t++) {
        frames[t] = hr_dataset_frame(set, schemas[t].name);
        HR_TRY(hr_frame_add_columns(frames[t], schemas[t].columns, schemas[t].n_columns, error));
        HR_TRY(hr_frame_begin_event(frames[t], number, error));
    }
    return HEPRECO_OK;
}

void hr_dataset_clear(hr_dataset *set)
{
    for (int i = 0; i < set->n; i++)
        hr_frame_clear(&set->frames[i]);
}

void hr_dataset_free(hr_dataset *set)
{
    for (int i = 0; i < set->n; i++)
        hr_frame_free(&set->frames[i]);
    set->n = 0;
}

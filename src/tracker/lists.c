#include "tracker/lists.h"

enum { MOST_HITS = 255 };

#define OPTIONAL_VIEW(array, n) ((array) ? HR_VIEW(stream, array, n) : NULL)

/* Returns the room for its rows, or NULL. */
static int32_t *add_item(hr_stream *stream, hr_tracker_list *list, hr_tracker_item item)
{
    item.first = (int32_t)list->rows.n;
    if (list->rows.n + item.n_hits >= INT32_MAX || !hr_reserve(&list->rows, list->rows.n + item.n_hits) ||
        !hr_append(&list->items, item)) {
        hr_out_of_memory(&stream->error);
        return NULL;
    }
    list->rows.n += item.n_hits;
    return list->rows.at + item.first;
}

void hr_tracker_free_list(hr_tracker_list *list)
{
    free(list->items.at);
    free(list->rows.at);
}

/* From the caller */

typedef struct {
    int32_t number, row;
} numbered;

static bool find_rows(const int32_t *numbers, int32_t n, const numbered *hits, int32_t n_hits, int32_t *rows)
{
    for (int32_t i = 0; i < n; i++) {
        const numbered *found = bsearch(&(numbered){numbers[i], 0}, hits, (size_t)n_hits, sizeof *hits, hr_by_int32);
        if (!found)
            return false;
        rows[i] = found->row;
        for (int32_t k = 0; k < i; k++)
            if (rows[k] == rows[i])
                return false;
    }
    return true;
}

void hr_tracker_read_list(hr_stream *stream, const hr_job *job, int table, const hr_tracker_batch *batch,
                          hr_tracker_list *list)
{
    hr_tracker_list_rows given = {.rows = job->tables[table]};
    int32_t n_rounds = ((const hr_tracker_config *)job->config)->n_rounds,
            most = table == HR_TRACKER_SEEDS ? 3 : MOST_HITS;
    const int32_t *number = OPTIONAL_VIEW(batch->number, batch->n_rows),
                  *round = OPTIONAL_VIEW(given.round, given.n_rows);
    const int32_t *first_value = HR_VIEW(stream, given.first_value, given.n_rows + 1),
                  *values = HR_VIEW(stream, given.hits, given.n_values);
    const float *likelihood = OPTIONAL_VIEW(given.likelihood, given.n_rows),
                *curvature = OPTIONAL_VIEW(given.curvature, given.n_rows);
    numbered *hits = HR_TAKE_ON_HOST(stream, numbered, batch->n_rows);
    hr_fault_code *faults = HR_TAKE_ON_HOST(stream, hr_fault_code, batch->n_events);
    hr_download(stream, faults, batch->fault_codes, sizeof *faults * (size_t)batch->n_events);
    for (int32_t event = 0; event < batch->n_events && !hr_stream_status(stream); event++) {
        const int32_t *first_hit = job->host_first_row[HR_TRACKER_HITS] + event,
                      *first = job->host_first_row[table] + event;
        int32_t n_hits = first_hit[1] - first_hit[0];
        for (int32_t i = 0; i < n_hits; i++)
            hits[i] = (numbered){number ? number[first_hit[0] + i] : i, first_hit[0] + i};
        qsort(hits, (size_t)n_hits, sizeof *hits, hr_by_int32);
        for (int32_t i = first[0], rows[MOST_HITS]; i < first[1] && faults[event] == HR_NO_FAULT; i++) {
            hr_tracker_item item = {event,
                                    round ? round[i] : n_rounds - 1,
                                    i,
                                    0,
                                    first_value[i + 1] - first_value[i],
                                    likelihood ? likelihood[i] : 1000,
                                    curvature ? curvature[i] : __builtin_nanf("")};
            if (item.n_hits < 3 || item.n_hits > most ||
                (table != HR_TRACKER_TUPLES && (item.round < 0 || item.round >= n_rounds)) ||
                !find_rows(values + first_value[i], item.n_hits, hits, n_hits, rows)) {
                faults[event] = hr_fault_at(HR_TRACKER_BAD_SEED + table - HR_TRACKER_SEEDS, i - first[0]);
                break;
            }
            int32_t *room = add_item(stream, list, item);
            if (room)
                memcpy(room, rows, sizeof *rows * (size_t)item.n_hits);
        }
    }
    hr_upload(stream, batch->fault_codes, faults, sizeof *faults * (size_t)batch->n_events);
}

/* By row; HR_TRACKER_LOST for a hit that an earlier round has taken. */
static const int32_t *find_slots(hr_stream *stream, const hr_tracker_batch *batch)
{
    int32_t n_surfaces = batch->n_events * batch->constants.detector.n_layers,
            *slots = HR_TAKE_ON_HOST(stream, int32_t, batch->n_rows);
    const hr_tracker_span *spans = HR_VIEW(stream, batch->spans, n_surfaces);
    const int32_t *slot_row = HR_VIEW(stream, batch->slot_row, batch->n_rows);
    if (hr_stream_status(stream))
        return NULL;
    for (int32_t row = 0; row < batch->n_rows; row++)
        slots[row] = HR_TRACKER_LOST;
    for (const hr_tracker_span *span = spans; span < spans + n_surfaces; span++)
        for (int32_t slot = span->first; slot < span->first + span->n_free; slot++)
            slots[slot_row[slot]] = slot;
    return slots;
}

static void give_round(hr_stream *stream, int table, const hr_tracker_list *list, hr_tracker_batch *batch)
{
    int32_t n = 0, *max_hits = &batch->constants.max_hits;
    for (int64_t i = 0; i < list->items.n; i++) {
        n += list->items.at[i].round == batch->round_number;
        *max_hits = hr_max(*max_hits, list->items.at[i].n_hits);
    }
    const int32_t *slot_of = find_slots(stream, batch);
    hr_tracker_seed *seeds = HR_TAKE_ON_HOST(stream, hr_tracker_seed, n);
    hr_tracker_candidate *candidates = HR_TAKE_ON_HOST(stream, hr_tracker_candidate, n);
    int32_t *listed = HR_TAKE_ON_HOST(stream, int32_t, n),
            *entries = HR_TAKE_ON_HOST(stream, int32_t, (size_t)n *(size_t)*max_hits);
    n = 0;
    for (int64_t i = 0; i < list->items.n && !hr_stream_status(stream); i++) {
        const hr_tracker_item *item = &list->items.at[i];
        if (item->round != batch->round_number)
            continue;
        int32_t *slots = entries + (int64_t)n * *max_hits;
        for (int32_t k = 0; k < item->n_hits; k++)
            slots[k] = slot_of[list->rows.at[item->first + k]];
        seeds[n] = (hr_tracker_seed){{slots[0], slots[1], slots[2]}, .curvature = item->curvature, .name = item->name};
        candidates[n] =
            (hr_tracker_candidate){.n_hits = item->n_hits, .n_outer = item->n_hits, .likelihood = item->likelihood};
        listed[n] = n;
        n += table == HR_TRACKER_CANDIDATES || (slots[0] | slots[1] | slots[2]) >= 0;
    }
    batch->n_seeds = batch->n_listed = n;
    batch->seeds = HR_SHARE(stream, seeds, n);
    batch->listed = HR_SHARE(stream, listed, n);
    batch->next_listed = HR_TAKE(stream, int32_t, n);
    if (table == HR_TRACKER_CANDIDATES) {
        batch->candidates = HR_SHARE(stream, candidates, n);
        batch->entries = HR_SHARE(stream, entries, (size_t)n * (size_t)*max_hits);
    }
}

/* The items, which are in the order of their events, as columns on the host. */
static hr_tracker_list_rows to_columns(hr_stream *stream, const hr_tracker_list *list, int32_t n_events)
{
    int32_t n = (int32_t)list->items.n;
    hr_tracker_list_rows made = {.n_rows = n, .n_values = (int32_t)list->rows.n};
    made.first_row = HR_TAKE_ON_HOST(stream, int32_t, n_events + 1);
    made.first_value = HR_TAKE_ON_HOST(stream, int32_t, n + 1);
    made.round = HR_TAKE_ON_HOST(stream, int32_t, n);
    made.n_hits = HR_TAKE_ON_HOST(stream, int32_t, n);
    made.likelihood = HR_TAKE_ON_HOST(stream, float, n);
    made.curvature = HR_TAKE_ON_HOST(stream, float, n);
    made.hits = HR_TAKE_ON_HOST(stream, int32_t, made.n_values);
    if (hr_stream_status(stream))
        return made;
    made.first_value[0] = 0;
    for (int32_t event = 0, i = 0; event <= n_events; event++) {
        for (made.first_row[event] = i; i < n && list->items.at[i].event == event; i++) {
            const hr_tracker_item *item = &list->items.at[i];
            made.round[i] = item->round;
            made.n_hits[i] = item->n_hits;
            made.likelihood[i] = item->likelihood;
            made.curvature[i] = item->curvature;
            made.first_value[i + 1] = made.first_value[i] + item->n_hits;
            memcpy(made.hits + made.first_value[i], list->rows.at + item->first,
                   sizeof(int32_t) * (size_t)item->n_hits);
        }
    }
    return made;
}

void hr_tracker_give_list(hr_stream *stream, int table, const hr_tracker_list *list, hr_tracker_batch *batch)
{
    if (table != HR_TRACKER_TUPLES) {
        give_round(stream, table, list, batch);
        return;
    }
    hr_tracker_list_rows *to = &batch->ordered;
    *to = to_columns(stream, list, batch->n_events);
    to->first_row = HR_SHARE(stream, to->first_row, batch->n_events + 1);
    to->first_value = HR_SHARE(stream, to->first_value, to->n_rows + 1);
    to->round = HR_SHARE(stream, to->round, to->n_rows);
    to->likelihood = HR_SHARE(stream, to->likelihood, to->n_rows);
    to->hits = HR_SHARE(stream, to->hits, to->n_values);
}

/* To the caller */

static void note_round(hr_stream *stream, bool of_seeds, const hr_tracker_batch *batch, hr_tracker_list *list)
{
    int32_t max_hits = batch->constants.max_hits;
    const int32_t *listed = HR_VIEW(stream, batch->listed, batch->n_listed),
                  *slot_row = HR_VIEW(stream, batch->slot_row, batch->n_rows);
    const int32_t *slot_surface = HR_VIEW(stream, batch->slot_surface, batch->n_rows);
    const int32_t *entries =
        of_seeds ? NULL : HR_VIEW(stream, batch->entries, (size_t)batch->n_seeds * (size_t)max_hits);
    const hr_tracker_candidate *candidates = of_seeds ? NULL : HR_VIEW(stream, batch->candidates, batch->n_seeds);
    const hr_tracker_seed *seeds = HR_VIEW(stream, batch->seeds, batch->n_seeds);
    if (!of_seeds && (!candidates || !entries))
        return;
    for (int32_t i = 0; i < batch->n_listed && !hr_stream_status(stream); i++) {
        const hr_tracker_seed *seed = &seeds[listed[i]];
        const hr_tracker_candidate *candidate = of_seeds ? NULL : &candidates[listed[i]];
        hr_tracker_item item = {slot_surface[seed->slots[1]] / batch->constants.detector.n_layers,
                                batch->round_number,
                                seed->name,
                                0,
                                of_seeds ? 3 : candidate->n_hits,
                                of_seeds ? seed->quality : candidate->likelihood,
                                seed->curvature};
        int32_t *rows = add_item(stream, list, item);
        for (int32_t k = 0; rows && k < item.n_hits; k++)
            rows[k] = slot_row[of_seeds ? seed->slots[k]
                                        : entries[(int64_t)listed[i] * max_hits + hr_tracker_entry_at(candidate, k)]];
    }
}

void hr_tracker_note_list(hr_stream *stream, int table, const hr_tracker_batch *batch, hr_tracker_list *list)
{
    if (table != HR_TRACKER_TUPLES) {
        note_round(stream, table == HR_TRACKER_SEEDS, batch, list);
        return;
    }
    const hr_tracker_list_rows *from = &batch->ordered;
    const int32_t *first_row = HR_VIEW(stream, from->first_row, batch->n_events + 1),
                  *first = HR_VIEW(stream, from->first_value, from->n_rows + 1);
    const int32_t *round = HR_VIEW(stream, from->round, from->n_rows),
                  *hits = HR_VIEW(stream, from->hits, from->n_values);
    const float *likelihood = HR_VIEW(stream, from->likelihood, from->n_rows);
    for (int32_t event = 0; event < batch->n_events && !hr_stream_status(stream); event++) {
        for (int32_t i = first_row[event]; i < first_row[event + 1]; i++) {
            int32_t n = first[i + 1] - first[i],
                    *rows = add_item(stream, list, (hr_tracker_item){event, round[i], i, 0, n, likelihood[i], 0});
            if (rows)
                memcpy(rows, hits + first[i], sizeof *rows * (size_t)n);
        }
    }
}

static int by_event_and_round(const void *first, const void *second)
{
    const hr_tracker_item *a = first, *b = second;
    return a->event != b->event ? a->event - b->event : a->round != b->round ? a->round - b->round : a->name - b->name;
}

void hr_tracker_write_list(hr_stream *stream, hr_job *job, int table, const hr_tracker_batch *batch,
                           hr_tracker_list *list)
{
    if (table != HR_TRACKER_TUPLES && list->items.n > 0)
        qsort(list->items.at, (size_t)list->items.n, sizeof *list->items.at, by_event_and_round);
    const int32_t *number = OPTIONAL_VIEW(batch->number, batch->n_rows);
    hr_tracker_list_rows from = to_columns(stream, list, batch->n_events);
    hr_tracker_list_rows to = {.rows = hr_open_rows(stream, job, table, from.n_rows, from.n_values)};
    if (hr_stream_status(stream))
        return;
    for (int32_t i = 0; i < from.n_rows; i++)
        for (int32_t *hit = from.hits + from.first_value[i]; hit < from.hits + from.first_value[i + 1]; hit++)
            *hit = number ? number[*hit] : *hit - job->host_first_row[HR_TRACKER_HITS][list->items.at[i].event];
    hr_upload(stream, to.first_row, from.first_row, sizeof(int32_t) * ((size_t)batch->n_events + 1));
    hr_upload(stream, to.first_value, from.first_value, sizeof(int32_t) * ((size_t)from.n_rows + 1));
    for (int c = 0; c < job->schemas[table].n_columns; c++) /* all have four bytes */
        hr_upload(stream, to.rows.column[c], from.rows.column[c],
                  4 * (size_t)(job->schemas[table].columns[c].is_list ? from.n_values : from.n_rows));
}

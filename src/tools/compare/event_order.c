#include "tools/compare/compared_output.h"

bool hr_scan_events(const hepreco_request *request, const char *path, hr_event_numbers *events)
{
    hr_reader *reader = NULL;
    hr_error ignored;
    events->n = 0;
    bool is_good = hr_is_plain_file(path) && !hr_open_table(request, &reader, path, &ignored) &&
                   hr_reader_has(reader, "event") && !hr_reader_select(reader, &(hr_selection){0}, &ignored);
    for (int64_t number; is_good && hr_reader_peek(reader, &number);)
        is_good = hr_append(events, number) && !hr_reader_read_event(reader, NULL, number, &ignored);
    hr_reader_close(reader);
    return is_good;
}

/* `known` holds the old events, sorted. A new event goes just after the one before it in its own file. */
static bool merge(hr_event_order *order, const int64_t *known, const hr_event_numbers *events, int64_t *merged)
{
    const hr_event_numbers *old = &order->events;
    int64_t n = 0, next = 0;
    for (const int64_t *event = events->at; event < events->at + events->n; event++) {
        bool is_known = bsearch(event, known, (size_t)old->n, sizeof *event, hr_by_int64);
        while (is_known && next < old->n && old->at[next] != *event)
            merged[n++] = old->at[next++];
        if (is_known && next++ == old->n)
            return false;
        merged[n++] = *event;
    }
    while (next < old->n)
        merged[n++] = old->at[next++];
    memcpy(order->events.at, merged, sizeof *merged * (size_t)n);
    order->events.n = n;
    return true;
}

static bool ascends(const hr_event_numbers *events)
{
    for (int64_t i = 1; i < events->n; i++)
        if (events->at[i] < events->at[i - 1])
            return false;
    return true;
}

hepreco_status hr_merge_order(hr_event_order *order, const hr_event_numbers *events, hr_error *error)
{
    hr_event_numbers *old = &order->events;
    int64_t *known = calloc((size_t)(2 * old->n + events->n + 1), sizeof *known);
    if (!known || !hr_reserve(old, old->n + events->n)) {
        free(known);
        return hr_out_of_memory(error);
    }
    bool both_ascend = ascends(old) && ascends(events);
    memcpy(known, old->at, sizeof *known * (size_t)old->n);
    qsort(known, (size_t)old->n, sizeof *known, hr_by_int64);
    order->is_lost |= !merge(order, known, events, known + old->n);
    if (both_ascend) /* then later files most likely do too */
        qsort(old->at, (size_t)old->n, sizeof *old->at, hr_by_int64);
    free(known);
    return HEPRECO_OK;
}

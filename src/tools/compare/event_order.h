/* Whether several files can be read side by side, one event at a time, and in which order. */
#ifndef HR_TOOLS_COMPARE_EVENT_ORDER_H
#define HR_TOOLS_COMPARE_EVENT_ORDER_H

#include "core/error.h"
#include "core/list.h"
#include "hepreco/tools.h"

typedef HR_LIST(int64_t) hr_event_numbers;

/* All zero, it has no events yet. */
typedef struct {
    hr_event_numbers events; /* each file so far has some of them, in this order */
    bool is_lost;            /* there is no such order */
} hr_event_order;

/* Lists a file's events without reading their values. False if that cannot be done: it is a pipe, has no column
 * "event", mixes its events' rows, or has a fault, which reading it will name. */
bool hr_scan_events(const hepreco_request *request, const char *path, hr_event_numbers *events);

hepreco_status hr_merge_order(hr_event_order *order, const hr_event_numbers *events, hr_error *error);

#endif

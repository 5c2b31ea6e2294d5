/* The columns that tell events apart, by their names. Files, C tables and Python's frames share this. */
#ifndef HR_EVENT_COLUMN_H
#define HR_EVENT_COLUMN_H

#include "core/error.h"

#include <stdbool.h>

/* In the order of certainty. Letter case and punctuation count for nothing. */
typedef enum {
    HR_NO_EVENT_NAME,
    HR_RUN_NAME,      /* run, lumi: it numbers groups of events */
    HR_EVENT_HINT,    /* mc_event, EventInfo.eventNumber: it may number the events */
    HR_EVENT_SYNONYM, /* event_id, evtNo, iev, time_frame */
    HR_EVENT_NAME
} hr_event_name;

hr_event_name hr_rate_event_name(const char *name);

/* Whether a change in such a column means another event, in a table whose most certain name is `best`. */
static inline bool hr_divides_events(hr_event_name name, hr_event_name best)
{
    return name == HR_RUN_NAME || (name != HR_NO_EVENT_NAME && name == best);
}

/* Fails if such a column of the table, on the host, changes within one of its events. */
hepreco_status hr_check_event_columns(const char *name, const hepreco_table *table, hr_error *error);

#endif

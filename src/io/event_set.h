/* A set of event numbers, in which a run of consecutive ones takes no more memory than one. */
#ifndef HR_EVENT_SET_H
#define HR_EVENT_SET_H

#include "core/error.h"

#include <stdbool.h>

/* Empty when it is all zeros. */
typedef struct {
    void *tree;
    struct hr_event_range *latest;
} hr_event_set;

hepreco_status hr_event_set_add(hr_event_set *set, int64_t number, bool *is_new, hr_error *error);
void hr_event_set_free(hr_event_set *set);

/* The numbers that the events of several inputs get in one output, where no two may have the same. At its start when
 * all but the first member are zeros. */
typedef struct {
    bool renumbers; /* 0, 1, ... in place of the events' own numbers */
    int64_t n_events, greatest;
    hr_event_set taken;
} hr_numbering;

/* Replaces the next event's own number by that in the output. One that is taken becomes the next above all so far. */
hepreco_status hr_number_event(hr_numbering *numbering, int64_t *number, hr_error *error);

#endif

/* The numbers that the events of several inputs get in one output, where no two may have the same. */
#ifndef HR_IO_NUMBERING_H
#define HR_IO_NUMBERING_H

#include "io/event_set.h"

/* At its start when all but the first member are zeros. */
typedef struct {
    bool renumbers; /* 0, 1, ... in place of the events' own numbers */
    int64_t n_events, greatest;
    hr_event_set taken;
} hr_numbering;

/* Replaces the next event's own number by that in the output. One that is taken becomes the next above all so far. */
hepreco_status hr_number_event(hr_numbering *numbering, int64_t *number, hr_error *error);

#endif

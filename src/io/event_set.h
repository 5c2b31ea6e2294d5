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

#endif

#include "io/event_set.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

struct hr_event_range {
    int64_t first, last;
};

static int compare_ranges(const void *left, const void *right)
{
    const struct hr_event_range *a = left, *b = right;
    return (a->first > b->last) - (a->last < b->first);
}

hepreco_status hr_event_set_add(hr_event_set *set, int64_t number, bool *is_new, hr_error *error)
{
    struct hr_event_range range = {number, number};
    *is_new = !tfind(&range, &set->tree, compare_ranges);
    if (!*is_new)
        return HEPRECO_OK;
    if (set->latest && set->latest->last < number && set->latest->last == number - 1) {
        set->latest->last++;
        return HEPRECO_OK;
    }
    struct hr_event_range *added = malloc(sizeof *added);
    if (added)
        *added = range;
    if (!added || !tsearch(added, &set->tree, compare_ranges)) {
        free(added);
        return hr_out_of_memory(error);
    }
    set->latest = added;
    return HEPRECO_OK;
}

void hr_event_set_free(hr_event_set *set)
{
    tdestroy(set->tree, free);
    *set = (hr_event_set){0};
}

hepreco_status hr_number_event(hr_numbering *numbering, int64_t *number, hr_error *error)
{
    if (numbering->renumbers) {
        *number = numbering->n_events++;
        return HEPRECO_OK;
    }
    bool is_new;
    HR_TRY(hr_event_set_add(&numbering->taken, *number, &is_new, error));
    if (!is_new && numbering->greatest == INT64_MAX)
        return hr_fail(error, HEPRECO_ERR_INPUT, "two inputs have an event %" PRId64 ": use --renumber", *number);
    if (!is_new) {
        *number = numbering->greatest + 1;
        HR_TRY(hr_event_set_add(&numbering->taken, *number, &is_new, error));
    }
    if (!numbering->n_events++ || *number > numbering->greatest)
        numbering->greatest = *number;
    return HEPRECO_OK;
}

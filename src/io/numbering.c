#include "io/numbering.h"

#include <inttypes.h>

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

/* The counts by which pixeltrack-standalone validates an event. */
#ifndef HR_PIXEL_TOOLS_COUNTS_H
#define HR_PIXEL_TOOLS_COUNTS_H

#include "pixel/tools/standalone.h"

/* The tables that the chain must keep, for its option "dump". */
#define HR_COUNTED_STAGES "digis,hits,tuples"

/* Of an event of the chain's last run, from raw data on. A stage that it did not reach counts 0. */
hepreco_status hr_count_event(const hepreco_chain *chain, int64_t event, hr_event_counts *counts, hr_error *error);

/* Whether they are within the standalone's tolerances. If not, `text` says what differs. */
bool hr_counts_agree(const hr_event_counts *found, const hr_event_counts *expected, char *text, size_t bytes);

#endif

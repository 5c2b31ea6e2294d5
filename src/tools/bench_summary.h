/* What `hepreco bench` tells those who compare machines. */
#ifndef HR_TOOLS_BENCH_SUMMARY_H
#define HR_TOOLS_BENCH_SUMMARY_H

#include "chain/chain.h"

/* The host's threads in the last run: fewer than were asked for if events were few or OpenMP limits them. */
int hr_working_threads(const hepreco_chain *chain);

/* The summary of a HEPScore workload, with one score, in events a second. `seconds` are the passes' for an event,
 * sorted. */
json_t *hr_hepscore_summary(const hepreco_chain *chain, const double *seconds, int n_passes, int64_t n_events,
                            const char *checksum);

#endif

/* `hepreco bench --files`. */
#ifndef HR_TOOLS_BENCH_FILES_H
#define HR_TOOLS_BENCH_FILES_H

#include "io/source.h"

/* Writes n_events of the loaded events, repeated, to a folder in TMPDIR. Then it times one run from those files, which
 * are in the page cache, until the output is on the disk. Both have the request's format, but raw data has its own. */
hepreco_status hr_time_files(const hr_chain_setup *setup, const hr_chunk *loaded, int64_t n_events, double *seconds,
                             hr_error *error);

#endif

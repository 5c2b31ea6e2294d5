/* A run of a chain from its inputs to its output folder. */
#ifndef HR_TOOLS_RECONSTRUCTION_H
#define HR_TOOLS_RECONSTRUCTION_H

#include "io/losses.h"
#include "io/output.h"

typedef struct {
    hr_event_source *source;
    hr_chunk chunk;
} hr_reading;

typedef struct {
    hepreco_ranks ranks;
    hr_chain_setup setup;
    hr_event_source source;
    hr_output output;
    hr_reading readings[2];
    FILE *exported;        /* NULL, or the rows so far of the chain's export_format, in a temporary file */
    json_t *stage_seconds; /* by step */
    int64_t n_events, n_resumed;
    hr_losses losses;
    uint32_t checksum; /* of those events that came from pipes */
    size_t peak_bytes; /* of a stopped run or another rank */
    int64_t weight;    /* of the chunks that this rank has read */
    double start, last_checkpoint, chain_seconds;
} hr_reconstruction;

/* Reads, reconstructs and writes until the source ends or has given its `most_events`. */
hepreco_status hr_process_events(hr_reconstruction *run, hr_error *error);

/* Frees all but the setup. */
void hr_end_reconstruction(hr_reconstruction *run, hepreco_status status);

/* The counts so far, and the way to add those of a stopped run or of another rank. */
json_t *hr_progress_of(const hr_reconstruction *run);
void hr_add_progress(hr_reconstruction *run, const json_t *progress);

/* Tells of the progress, and of the refusals once the run has lasted some time. */
hepreco_status hr_tell_run_progress(hr_reconstruction *run, hr_error *error);

/* If the last checkpoint is some time ago, the progress for the next one; else NULL. */
json_t *hr_due_checkpoint(hr_reconstruction *run);

/* The same as hr_process_events, together with the other ranks, whatever `status` this one has so far. Rank 0 gets
 * all the counts, and the message of a failure.  */
hepreco_status hr_process_shares(hr_reconstruction *run, hepreco_status status, hr_error *error);

/* Writes the loaded events, repeated and renumbered until there are n_events, to a folder in TMPDIR. Then it times one
 * run from those files, which are in the page cache, until the output is on the disk. Both have the request's format,
 * but raw data has its own. */
hepreco_status hr_time_files(const hr_chain_setup *setup, hr_chunk *loaded, int64_t n_events, double *seconds,
                             hr_error *error);

#endif

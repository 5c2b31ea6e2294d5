/* A command's events, from its inputs or the simulation, a bounded chunk at a time. */
#ifndef HR_SOURCE_H
#define HR_SOURCE_H

#include "cli/task.h"
#include "io/event_set.h"

/* Events whose frames have the same columns. Empty when it is all zeros. */
typedef struct {
    hr_dataset tables;
    hr_frame inputs;          /* one row for each event: the place of its input among the arguments */
    int64_t n_events, weight; /* rows and list values */
} hr_chunk;

typedef struct {
    hr_task *task;
    int64_t n_events, most_events;      /* taken so far, and in all */
    int64_t chunk_weight, chunk_events; /* a chunk is full when it has both */

    int n_opened;
    hr_feed *feed;
    hr_reader *extra;
    char *(*files)[HR_MAX_TABLES]; /* by input and stage */
    hr_dataset event;              /* the next one, if it is `held` */
    bool is_held, has_warned;
    hr_event_set numbers;
} hr_event_source;

/* Opens the first input or starts the simulator, and prepares the chain. Close it in any case. */
hepreco_status hr_open_source(hr_event_source *source, hr_task *task, hr_error *error);
void hr_close_source(hr_event_source *source);

/* Replaces the chunk's events with the next ones: none at the end. It may be called while the chain runs. */
hepreco_status hr_next_chunk(hr_event_source *source, hr_chunk *chunk, hr_error *error);
void hr_free_chunk(hr_chunk *chunk);

/* Passes over events until `n_events` is `end`, or there are no more. */
hepreco_status hr_skip_events(hr_event_source *source, int64_t end, hr_error *error);

/* The chunk's frame that is given to the chain as that table, or NULL. */
const hr_frame *hr_chunk_input(const hr_task *task, const hr_chunk *chunk, int table);

/* Runs the chain on a chunk. Refused events are no failure. A bad row is named by its file and line. */
hepreco_status hr_run_chunk(const hr_event_source *source, const hr_chunk *chunk, hr_error *error);

/* Warns of the last run's refusals, and returns how many there were. */
int64_t hr_report_refusals(const hr_task *task);

#endif

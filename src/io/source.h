/* A command's events, from its inputs or the simulation, a bounded chunk at a time. The setup's chain has the context
 * of the chunk's events. */
#ifndef HR_IO_SOURCE_H
#define HR_IO_SOURCE_H

#include "io/chain_setup.h"
#include "io/event_set.h"

/* Where an event is from. */
typedef struct {
    int32_t input;      /* its place among the inputs; -1 if it is simulated */
    hr_event_mark mark; /* there */
    json_t *files;      /* by stage; NULL if it is simulated */
} hr_origin;

/* Events whose frames have the same columns. Empty when it is all zeros. */
typedef struct {
    hr_dataset tables;
    HR_LIST(hr_origin) origins; /* by event */
    int64_t number_shift;       /* of the first event */
    uint32_t checksum;          /* the source's, after the last event */
    int64_t n_events, weight;   /* rows and list values */
} hr_chunk;

typedef struct {
    hr_chain_setup *setup;
    int64_t n_events, most_events; /* taken so far, and in all */
    /* A chunk has `chunk_events` and `chunk_weight`. Below `most_weight` it goes on until it can be shared evenly. */
    int64_t chunk_weight, chunk_events, most_weight, most_chunk_events;
    int n_sharers; /* 0, or the threads that each take whole events */

    bool joins_inputs;  /* a chunk goes on into the next input, whose context must be the same */
    bool keeps_context; /* set while the chain runs on another thread */
    bool waits;         /* the next input needs a context of its own */
    uint32_t checksum;  /* of the events so far that came from pipes */

    int n_opened;
    hr_event_reader *input;
    bool is_pipe, has_read; /* the second: `event` has the columns of the open input */
    hr_reader *extra;
    json_t *files;    /* of the next event, by stage */
    hr_dataset event; /* the next one, if it is `held` */
    hr_event_mark mark;
    int64_t number_shift;
    bool is_held, has_told;
    hr_numbering numbering;
} hr_event_source;

/* Opens the first input or starts the simulator, and prepares the chain. Close it in any case. */
hepreco_status hr_open_source(hr_event_source *source, hr_chain_setup *setup, hr_error *error);
void hr_close_source(hr_event_source *source);

/* The same for a caller of the API, who may leave the chain's outputs on a device. */
hepreco_status hr_open_source_for_caller(hr_event_source *source, hr_chain_setup *setup, hr_error *error);

/* Opens the first input for a chain that is prepared already, and keeps its context. */
hepreco_status hr_open_source_in_context(hr_event_source *source, hr_chain_setup *setup, hr_error *error);

/* Replaces the chunk's events with the next ones: none at the end, or if the source `waits` and `keeps_context`. */
hepreco_status hr_next_chunk(hr_event_source *source, hr_chunk *chunk, hr_error *error);
void hr_free_chunk(hr_chunk *chunk);

/* Passes over events until `n_events` is `end`, or there are no more. */
hepreco_status hr_skip_events(hr_event_source *source, int64_t end, hr_error *error);

/* The chunk's frame that is given to the chain as that table, or NULL. */
const hr_frame *hr_chunk_input(const hr_chain_setup *setup, const hr_chunk *chunk, int table);

/* Runs the chain on a chunk. Refused events are no failure. A bad row is named by its file and line. */
hepreco_status hr_run_chunk(const hr_event_source *source, const hr_chunk *chunk, hr_error *error);

/* The same, up to that stage. */
hepreco_status hr_run_stage(const hr_event_source *source, const hr_chunk *chunk, const char *stage, hr_error *error);

/* The table that the run on this chunk has ended with. */
const hepreco_table *hr_last_table(const hr_chain_setup *setup, const hr_chunk *chunk);

/* What became of an event in that run. Unless it is done, `why` has the cause, with HEPRECO_ERR_INPUT for bad data. */
hr_event_mark hr_mark_of(const hr_event_source *source, const hr_chunk *chunk, int64_t event, hr_error *why);

/* A source with the setup that it reads for, and its present chunk. Empty when it is all zeros. */
typedef struct {
    hr_chain_setup setup;
    hr_event_source events;
    hr_chunk chunk;
} hr_source;

void hr_free_source(hr_source *source);

/* Opens a source of single events with these tables of their truth. Free it in any case. */
hepreco_status hr_open_truth_source(hr_source *source, const hepreco_request *request, const hr_schema *tables,
                                    int n_tables, hr_error *error);

/* Replaces the chunk with the next event, or with none at the end. Tells of the progress. */
hepreco_status hr_next_true_event(hr_source *source, hr_chunk *event, hr_error *error);

#endif

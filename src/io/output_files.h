/* The growing files of an output. Tables are gathered in a batch. While the caller fills one, the one before it is
 * formatted and the one before that is written, each by threads of its own, and the disk catches up with all. */
#ifndef HR_IO_OUTPUT_FILES_H
#define HR_IO_OUTPUT_FILES_H

#include "io/layout.h"

#include <jansson.h>

enum { HR_MAX_OUTPUTS = 2 * HR_MAX_TABLES + 2 };

typedef struct {
    struct hr_output_files *files;
    HR_LIST(hr_row_block) blocks; /* those from `n_blocks` on only keep their memory */
    int64_t n_blocks, bytes;
    int n_files;
    json_t *checkpoint; /* NULL, or what is saved once the batch is on the disk */
} hr_row_batch;

typedef struct hr_output_files {
    /* The caller sets these, and then calls hr_open_output_files. */
    const hr_layout *layout;
    const char *work;            /* the folder in which they grow, as NAME.part */
    const char *folder, *ending; /* what they will become, for messages */
    int threads;
    bool is_shared;           /* with other ranks, so a batch waits for hr_place_batch */
    int64_t most_batch_bytes; /* else a batch is sent on its way when it has so many */
    /* Gets a checkpoint, with its "files" filled in, on any thread. */
    hepreco_status (*save)(void *context, json_t *checkpoint, hr_error *error);
    void *context;

    int n;
    hr_output_file at[HR_MAX_OUTPUTS];
    hr_row_batch batches[3], *held;
    hr_workers *copiers, *formatters, *writers;
    hr_background formatting, writing, syncing;
    json_t *next_checkpoint, *synced_checkpoint;
    int n_synced;
} hr_output_files;

void hr_open_output_files(hr_output_files *files);
void hr_close_output_files(hr_output_files *files);

bool hr_has_output_file(const hr_output_files *files, const char *name);

/* Adds a copy of a table on the host to the batch. */
hepreco_status hr_hold_table(hr_output_files *files, const char *name, const hepreco_table *table, int event_position,
                             hr_error *error);

/* Sends the batch on its way. Takes the checkpoint, which may be NULL. A failure may be that of an earlier batch. */
hepreco_status hr_send_tables(hr_output_files *files, json_t *checkpoint, hr_error *error);

/* Waits until all that was sent is written, and its checkpoints saved. */
hepreco_status hr_wait_for_tables(hr_output_files *files, hr_error *error);

/* Waits until the files, with all that is written, are on the disk. */
hepreco_status hr_sync_tables(hr_output_files *files, hr_error *error);

/* The steps of the held batch, for ranks. They format and write at the same time, and in between place their rows in
 * turn, each from where the files end for the rank before it. */
hepreco_status hr_format_batch(hr_row_batch *batch, hr_error *error);
hepreco_status hr_place_batch(hr_row_batch *batch, hr_error *error);
hepreco_status hr_write_batch(hr_row_batch *batch, hr_error *error);

/* Where the files end, as a checkpoint has it. NULL if memory is short. */
json_t *hr_ends_of_tables(const hr_output_files *files);

/* Goes on from those ends. After a stopped run, it `cuts_back` what lies beyond them. */
hepreco_status hr_adopt_ends(hr_output_files *files, const json_t *ends, bool cuts_back, hr_error *error);

/* Fails for a file with this value of errno, unless that is 0. */
hepreco_status hr_check_written(const hr_output_files *files, const hr_output_file *file, int failure, hr_error *error);

#endif

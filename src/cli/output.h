/* The folder of -o. Its files grow in a hidden folder inside it, and are moved into place when all are whole. What a
 * stopped run leaves there is what --resume goes on from. */
#ifndef HR_OUTPUT_H
#define HR_OUTPUT_H

#include "cli/source.h"

#include <limits.h>

enum { HR_MAX_OUTPUTS = 2 * HR_MAX_TABLES + 2 };

typedef struct {
    char name[64]; /* without its ending */
    FILE *file;
    char *header;
    bool is_started; /* the header is written, and so is fixed */
    char *bytes;     /* of a file in memory, once it is flushed */
    size_t n_bytes;
} hr_output_file;

typedef struct {
    const hr_event_source *source;
    const char *folder; /* NULL if nothing is written */
    char work[PATH_MAX];
    int lock;
    bool is_hdf5;      /* the files grow as spools, and become HDF5 at the end */
    bool is_in_memory; /* they hold rows alone, on their way to rank 0 */
    bool is_open, made_folder, has_checkpoint;
    json_t *run, *stamps; /* what decides the bytes: the options, and the inputs' sizes and times */
    int n_files;
    hr_output_file files[HR_MAX_OUTPUTS];
    const char *const *other_files; /* NULL, or files that others have written in `work`, ended by NULL */
    hr_frame events;
} hr_output;

/* With --resume, `*progress` is what the last checkpoint was given, if there is one. Close it in any case. */
hepreco_status hr_open_output(hr_output *output, const hr_event_source *source, const char *command, json_t **progress,
                              hr_error *error);

/* The output of a rank other than 0, which touches no file. */
void hr_open_output_in_memory(hr_output *output, const hr_event_source *source);

/* Appends to the file of that name. A negative position leaves the column "event" out. */
hepreco_status hr_write_table(hr_output *output, const char *name, const hepreco_table *table, int event_position,
                              hr_error *error);

/* Appends what a file in memory holds. */
hepreco_status hr_write_bytes(hr_output *output, const char *name, const char *header, bool has_rows, const char *bytes,
                              size_t n, hr_error *error);

/* Appends a table's events, with their statuses, to the list of events. */
hepreco_status hr_write_events(hr_output *output, const hepreco_table *table, hr_error *error);

/* Makes all that is written so far last. Takes `progress`. */
hepreco_status hr_write_checkpoint(hr_output *output, json_t *progress, hr_error *error);

/* Moves the files into place, with a run.json that holds `summary` too, which it takes. */
hepreco_status hr_finish_output(hr_output *output, json_t *summary, hr_error *error);

/* Removes what is unfinished, unless the machine failed after a checkpoint. */
void hr_close_output(hr_output *output, hepreco_status status);

#endif

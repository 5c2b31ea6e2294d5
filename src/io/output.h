/* The folder of -o. Its files grow in a hidden folder inside it, and are moved into place when all are whole. What a
 * stopped run leaves there is what --resume goes on from. Only the files of an earlier run of the same kind are
 * replaced. */
#ifndef HR_IO_OUTPUT_H
#define HR_IO_OUTPUT_H

#include "io/output_files.h"
#include "io/source.h"

#include <limits.h>

typedef struct {
    const hr_event_source *source;
    const char *folder; /* NULL if nothing is written */
    char work[PATH_MAX];
    int lock;
    bool is_open, made_folder, has_checkpoint, is_resumed;
    json_t *run, *fingerprint; /* what decides the bytes: the record so far, and the input files */
    json_t *earlier;           /* NULL, or the record that the folder has */
    hr_output_files files;
    const char *const *other_files; /* NULL, or the files in `work` that are no tables, ended by NULL */
    json_t *rows;                   /* how many each table of events has */
} hr_output;

/* With --resume, `*progress` is what the last checkpoint was given, if there is one. Close it in any case. */
hepreco_status hr_open_output(hr_output *output, const hr_event_source *source, const char *command, json_t **progress,
                              hr_error *error);

/* The output of a rank other than 0, which only adds rows to the files that rank 0 looks after. */
void hr_join_output(hr_output *output, const hr_event_source *source);

/* Appends to the file of that name, with a column "event" unless it holds conditions, which are written once. */
hepreco_status hr_write_table(hr_output *output, const char *name, const hepreco_table *table, hr_error *error);

/* Appends the table's events to the list of events. `chunk` is NULL, or that of the run that made the table. */
hepreco_status hr_write_events(hr_output *output, const hepreco_table *table, const hr_chunk *chunk, hr_error *error);

/* Writes those of the chain's conditions that a dump needs, and that are not written yet. */
hepreco_status hr_write_conditions(hr_output *output, hr_error *error);

/* Sends the tables so far on their way to the disk, and after them a checkpoint, unless `progress` is NULL. Takes that.
 */
hepreco_status hr_send_output(hr_output *output, json_t *progress, hr_error *error);

/* Moves the files into place, with a run.json that holds `summary` too, which it takes. The earlier run's other
 * files are removed. */
hepreco_status hr_finish_output(hr_output *output, json_t *summary, hr_error *error);

/* Removes what is unfinished, unless --resume can go on from it. */
void hr_close_output(hr_output *output, hepreco_status status);

#endif

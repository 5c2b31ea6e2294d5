/* Events from table files: one table, or the tables of a folder side by side. */
#ifndef HR_IO_TABLE_FILES_H
#define HR_IO_TABLE_FILES_H

#include "io/chain_setup.h"

/* The table of a folder that lists its events, so that those with no rows are not lost. */
extern const hr_schema hr_event_list;

/* How to read a table of events for the setup's chain. */
hr_selection hr_event_selection(const hr_chain_setup *setup, const hr_schema *schema);

/* A file or a folder as the input of a chain, with its truth if the setup asks for that. */
hepreco_status hr_open_input(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

/* A file or a folder as truth with these tables, in one of the chain's own formats or else as hr_open_tables has it. */
hepreco_status hr_open_truth(hr_chain_setup *setup, const char *path, const hr_schema *schemas, int n,
                             uint32_t optional, hr_event_reader **input, hr_error *error);

/* The tables of a folder. If `path` is a file, it is the table whose columns it has, and the others are beside it. */
hepreco_status hr_open_tables(const hepreco_request *request, const char *path, const hr_schema *schemas, int n,
                              uint32_t optional, int64_t number, hr_event_reader **input, hr_error *error);

/* The same, a file at a time, from `*input` NULL on: takes the reader. Then the folder's list of events, if it has one.
 */
hepreco_status hr_add_table(const hepreco_request *request, hr_event_reader **input, hr_reader *reader,
                            const hr_selection *selection, hr_error *error);
hepreco_status hr_add_event_list(hr_event_reader *input, const char *folder, hr_error *error);

/* For what comes from hr_open_tables: whether its folder has a list of events, and whether an event follows. */
bool hr_tables_list_events(const hr_event_reader *input);
bool hr_tables_peek(const hr_event_reader *input, int64_t *number);

/* Appends that event, with no rows in the tables where it is not the next. With no `events`, it passes over it. */
hepreco_status hr_tables_read_event(hr_event_reader *input, hr_dataset *events, int64_t number, hr_error *error);

/* Fails if rows are left, whose events `others` lacks. */
hepreco_status hr_tables_check_end(const hr_event_reader *input, const char *others, hr_error *error);

/* The schema with the most required columns, of those whose required columns the file has; first of all that of its
 * name. -1 if there is none. */
int hr_recognise_table(const hr_reader *reader, const hr_schema *schemas, int n);

/* ---- all_tables.c: an input as it is, for a caller who wants its tables and not a run on them ---- */

/* Opens every table of a folder with all its columns, or another project's hits with their truth if that is beside
 * them. Else it leaves `*input` NULL. */
hepreco_status hr_open_all_tables(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

/* Takes a file's reader, for the table that fits it best, with all its columns. */
hepreco_status hr_add_any_table(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error);

/* If the request names no chain, gives it that of its first input's record, or else the first of all. */
void hr_choose_chain(hepreco_request *request);

/* The chain of the record of a file or a folder or, with none, the one that has most of its columns. */
const hr_chain_tools *hr_recognise_chain(const hepreco_request *request, const char *path);

/* Opens a folder's table of that name, or a plain file whatever its name. NULL on any failure. */
hr_reader *hr_try_table(const hepreco_request *request, const char *path, const char *name);

#endif

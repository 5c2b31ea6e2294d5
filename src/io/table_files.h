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

#endif

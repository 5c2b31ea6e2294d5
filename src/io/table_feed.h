/* Events from CSV files: one table, or the tables of a folder side by side. */
#ifndef HR_IO_TABLE_FEED_H
#define HR_IO_TABLE_FEED_H

#include "io/task.h"

/* The table of a folder that lists its events, so that those with no rows are not lost. */
extern const hr_schema hr_event_list;

/* How to read a table of events for the session's chain. */
hr_request hr_event_request(const hr_session *session, const hr_schema *schema);

/* A file or a folder as the input of a chain. */
hepreco_status hr_open_input(hr_task *task, const char *path, hr_feed **feed, hr_error *error);

/* The tables of a folder. If `path` is a file, it is the table whose columns it has, and the others are beside it. */
hepreco_status hr_open_tables(const char *path, const hr_schema *schemas, int n, uint32_t optional, int64_t number,
                              hr_feed **feed, hr_error *error);

/* For a feed of hr_open_tables: whether its folder has a list of events, and whether an event follows. */
bool hr_feed_lists_events(const hr_feed *feed);
bool hr_feed_peek(const hr_feed *feed, int64_t *number);

/* Appends that event, with no rows in the tables where it is not the next. */
hepreco_status hr_feed_read_event(hr_feed *feed, hr_dataset *events, int64_t number, hr_error *error);

/* Fails if rows are left, whose events `others` lacks. */
hepreco_status hr_feed_check_end(const hr_feed *feed, const char *others, hr_error *error);

/* The schema with the most required columns, of those whose required columns the file has; first of all that of its
 * name. -1 if there is none. */
int hr_recognise_table(const hr_reader *reader, const hr_schema *schemas, int n);

/* A folder's table of that name, in the format that was written last, in a buffer of PATH_MAX. */
bool hr_find_table(char *path, const char *folder, const char *name);

bool hr_is_folder(const char *path);

/* The path itself if it is a folder, else the folder that holds it, in a buffer of PATH_MAX. */
void hr_folder_of(char *folder, const char *path);

#endif

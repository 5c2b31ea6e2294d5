/* An output that is a single file, such as a report or a tuned detector. */
#ifndef HR_IO_SAVE_H
#define HR_IO_SAVE_H

#include "io/request.h"

/* Fails unless the command may write there: the file is new or empty, or its text has `mark`, which every file of this
 * command has, and it is none of those that the request reads. `request` may be NULL. Call it before the work starts.
 */
hepreco_status hr_check_replaceable(const char *path, const char *mark, const hepreco_request *request,
                                    hr_error *error);

/* The same check, and then the file is replaced by a whole one or not at all. A device or a pipe is written as it is.
 * `write` returns false if it fails for another cause than the stream. */
hepreco_status hr_save_file(const char *path, const char *mark, const hepreco_request *request,
                            bool (*write)(FILE *file, const void *content), const void *content, hr_error *error);

/* Whether the request names this file or folder as an input, a record or conditions; or as those or any option's value.
 */
bool hr_is_input(const hepreco_request *request, const char *path);
bool hr_reads_file(const hepreco_request *request, const char *path);

#endif

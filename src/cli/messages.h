/* What the program says on standard error, beside what cli/frontend.h declares. */
#ifndef HR_MESSAGES_H
#define HR_MESSAGES_H

#include "cli/commands.h"

void hr_be_quiet(void);

/* As hr_note, but even with --quiet. */
__attribute__((format(printf, 1, 2))) void hr_warn(const char *format, ...);

/* Keeps a line up to date on a terminal, once the run has lasted a while. `total` is 0 if it is not known. */
void hr_show_progress(int64_t n_events, int64_t total, double seconds);
void hr_end_progress(void);

/* The failure of a system call on a file, from errno. */
hepreco_status hr_file_error(hr_error *error, const char *action, const char *path);

/* Prints an object, which is NULL if memory ran out, on standard output, and frees it. */
hepreco_status hr_print_json(json_t *object, hr_error *error);

#endif

/* What the program says on standard error, and its exit statuses. */
#ifndef HR_CLI_MESSAGES_H
#define HR_CLI_MESSAGES_H

#include <hepreco/tools.h>

/* The others are those of hepreco_outcome. */
enum { HR_EXIT_USAGE = 2, HR_EXIT_MACHINE = 4 };

void hr_say(const char *text);

/* Prints the request's message, and returns the exit status that goes with the failure. */
int hr_say_failure(const hepreco_request *request, hepreco_status status);

/* Prints notes and warnings. On a terminal it keeps a line of progress up to date, if `shows_progress` points to true.
 */
bool hr_print_notice(void *shows_progress, const hepreco_notice *notice);
void hr_end_progress(void);

#endif

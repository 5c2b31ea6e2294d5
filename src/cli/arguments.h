/* The one parser of a command's words. The library lists the flags, and checks their values. */
#ifndef HR_CLI_ARGUMENTS_H
#define HR_CLI_ARGUMENTS_H

#include <hepreco/tools.h>

/* NULL if there is no such chain. */
const hepreco_tool *hr_find_chain_command(const char *name);

/* Makes the request for `tool`, which is `command` unless that is a chain. `argv` starts with the command's name.
 * Exits after --help, and after bad usage with its message. */
hepreco_request *hr_parse_arguments(const hepreco_tool *command, const char *tool, int argc, char **argv,
                                    bool *is_quiet);

#endif

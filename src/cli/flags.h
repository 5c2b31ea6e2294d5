/* Parses the words of a command that has flags of its own. */
#ifndef HR_CLI_FLAGS_H
#define HR_CLI_FLAGS_H

#include "cli/commands.h"

#include <argp.h>

/* Returns the place of the first word that is neither a flag nor the chain's name. `*chain` is NULL if the words do not
 * start with one. Exits after --help, and after bad usage with its message. */
int hr_parse_flags(const struct argp *parser, int argc, char **argv, void *settings, const hr_frontend **chain);

/* A flag's value, by the rules of the options. Exits if it is bad. */
void hr_parse_flag_value(const hr_option *option, const char *text, void *value);

#endif

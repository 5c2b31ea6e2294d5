#include "cli/flags.h"

#include <stdlib.h>

static error_t parse_shared(int key, __attribute__((unused)) char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->input;
    else if (key == 'h')
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int hr_parse_flags(const struct argp *parser, int argc, char **argv, void *settings, const hr_frontend **chain)
{
    static const struct argp_option shared[] = {{NULL, 'h', NULL, OPTION_HIDDEN, NULL, 0}, {0}};
    static char program[64];
    snprintf(program, sizeof program, "hepreco %s", argv[0]);
    argv[0] = program;
    argp_err_exit_status = HR_EXIT_USAGE;
    int first;
    if (argp_parse(&(struct argp){shared, parse_shared, .children = (struct argp_child[]){{.argp = parser}, {0}}}, argc,
                   argv, 0, &first, settings))
        exit(HR_EXIT_MACHINE);
    *chain = first < argc ? hr_find_frontend(argv[first]) : NULL;
    return first + (*chain != NULL);
}

void hr_parse_flag_value(const hr_option *option, const char *text, void *value)
{
    hr_error error;
    if (hr_parse_option(option, text, value, &error))
        exit(hr_report(&error));
}

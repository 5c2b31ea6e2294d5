#include "cli/program.h"

#include <argp.h>
#include <hepreco/bindings.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FLAGS = 64, FIRST_LONG_KEY = 256 };

typedef struct {
    const char *flag; /* NULL for an input or a chain's name */
    const char *value;
} argument;

typedef struct {
    struct argp_option options[MOST_FLAGS + 2];
    argument *given; /* in their order */
    int n_given;
} parser;

const hepreco_tool *hr_find_chain_command(const char *name)
{
    const hepreco_tool *chain;
    for (int i = 0; (chain = hepreco_chain_at(i)); i++)
        if (strcmp(chain->name, name) == 0)
            break;
    return chain;
}

static error_t take_argument(int key, char *value, struct argp_state *state)
{
    parser *words = state->input;
    const struct argp_option *option = words->options;
    while (option < words->options + MOST_FLAGS && !(option->name && option->key == key))
        option++;
    if (key == 'h')
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
    else if (key == ARGP_KEY_ARG || option->name)
        words->given[words->n_given++] = (argument){option->name, value ? value : "true"};
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void list_flags(struct argp_option *option, const char *tool, const char *chain)
{
    const hepreco_flag *flag;
    for (int i = 0; i < MOST_FLAGS && (flag = hepreco_flag_at(tool, chain, i)); i++) {
        int key = flag->letter ? flag->letter : flag->name ? FIRST_LONG_KEY + i : 0;
        *option++ = (struct argp_option){flag->name, key, flag->value, 0, flag->help, flag->group};
    }
    *option = (struct argp_option){.key = 'h', .flags = OPTION_HIDDEN};
}

/* A chain's help names its tables before the examples. */
static void write_help(FILE *file, const hepreco_tool *command)
{
    int split = (int)strcspn(command->help, "\v") + 1;
    hepreco_chain *chain = NULL;
    fprintf(file, "%.*s", split, command->help);
    if (hepreco_chain_create(&chain, command->name) == HEPRECO_OK) {
        fputs("Tables:", file);
        for (int i = 0; hepreco_stage_name(chain, i); i++)
            fprintf(file, " %s", hepreco_stage_name(chain, i));
        fputs("\n\n", file);
    }
    hepreco_chain_destroy(chain);
    if (command->help[split - 1])
        fputs(command->help + split, file);
}

/* The first word, if it names a chain. Of the two outputs of `compare`, the first may be a folder with such a name. */
static const argument *find_chain_word(const parser *words, const hepreco_tool *command)
{
    const argument *first = NULL;
    int n_words = 0;
    for (const argument *one = words->given; one < words->given + words->n_given; one++)
        if (!one->flag && !n_words++)
            first = one;
    bool may_name = strstr(command->words, "CHAIN") && !(strcmp(command->name, "compare") == 0 && n_words == 2);
    return may_name && first && hr_find_chain_command(first->value) ? first : NULL;
}

hepreco_request *hr_parse_arguments(const hepreco_tool *command, const char *tool, int argc, char **argv,
                                    bool *is_quiet)
{
    static char program[64], help[4096];
    snprintf(program, sizeof program, "hepreco %s", command->name);
    size_t n_letters = 1; /* a word may hold several short flags */
    for (int i = 0; i < argc; i++)
        n_letters += strlen(argv[i]) + 1;
    parser words = {.given = calloc(n_letters, sizeof *words.given)};
    FILE *file = fmemopen(help, sizeof help - 1, "w");
    if (!words.given || !file)
        exit(hr_say_failure(NULL, HEPRECO_ERR_MEMORY));
    write_help(file, command);
    fclose(file);

    const char *chain = hr_find_chain_command(command->name) ? command->name : NULL;
    list_flags(words.options, tool, chain ? chain : argv[1]);
    argv[0] = program;
    argp_err_exit_status = HR_EXIT_USAGE;
    const struct argp description = {words.options, take_argument, command->words[0] ? command->words : NULL,
                                     .doc = help};
    if (argp_parse(&description, argc, argv, ARGP_IN_ORDER, NULL, &words))
        exit(HR_EXIT_MACHINE);

    const argument *named = find_chain_word(&words, command);
    hepreco_request *request;
    hepreco_status status = hepreco_request_create(&request, named ? named->value : chain);
    for (const argument *one = words.given; one < words.given + words.n_given && !status; one++) {
        if (one->flag)
            status = hepreco_request_set(request, one->flag, one->value);
        else if (one != named)
            status = hepreco_request_add_input(request, one->value);
        *is_quiet |= one->flag && strcmp(one->flag, "quiet") == 0;
    }
    free(words.given);
    if (status)
        exit(hr_say_failure(request, status));
    return request;
}

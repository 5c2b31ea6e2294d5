/* The flags of the commands that set up a chain. */
#ifndef HR_ARGUMENTS_H
#define HR_ARGUMENTS_H

#include "cli/commands.h"

typedef enum { HR_RECONSTRUCT = 1, HR_BENCH = 2, HR_SIMULATE = 4, HR_SCORE = 8, HR_LIST = 16, HR_STUDY = 32 } hr_use;

struct argp;

enum { HR_MAX_SETTINGS = 256 };
#define HR_MOST_EVENTS 1e15
#define HR_GREATEST_SEED (0x1p53 - 1)

typedef struct {
    const hr_frontend *frontend; /* NULL if no chain was named */
    char **inputs;
    int n_inputs;
    struct {
        const char *key, *value;
    } settings[HR_MAX_SETTINGS]; /* of --set, and of the flags that are options of the chain */
    int n_settings;
    const char *output, *modules, *vertices, *conditions, *stop_after;
    double events, seed, seconds; /* events is -1 unless it is given */
    void *own_input;
    const char *repeat;                 /* the record of a run */
    const json_t *repeated_description; /* its detector, unless another is asked for */
    bool hdf5, resume, renumber, json, raw, validate;
} hr_arguments;

/* A first word that names a chain chooses it. Exits after --help, and after bad usage with its message. */
void hr_parse_arguments(int argc, char **argv, hr_use use, const char *words, const char *about,
                        hr_arguments *arguments);

/* The same, with flags of the command's own, whose parser gets `own_input`. */
void hr_parse_own_arguments(int argc, char **argv, hr_use use, const char *words, const char *about,
                            const struct argp *own, void *own_input, hr_arguments *arguments);

#endif

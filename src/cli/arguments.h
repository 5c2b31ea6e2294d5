/* What a command that sets up a chain is asked to do, and the flags that say so. */
#ifndef HR_ARGUMENTS_H
#define HR_ARGUMENTS_H

#include "cli/commands.h"

typedef enum { HR_RECONSTRUCT = 1, HR_BENCH = 2, HR_SIMULATE = 4, HR_SCORE = 8, HR_LIST = 16, HR_STUDY = 32 } hr_use;

struct argp;

enum { HR_MAX_SETTINGS = 256 };
#define HR_MOST_EVENTS 1e15
#define HR_GREATEST_SEED (0x1p53 - 1)

typedef enum { HR_NOTE, HR_WARNING } hr_severity;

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
    const char *repeat;     /* the name of the record of a run */
    json_t *record;         /* NULL, or that record, which then gives each input's context */
    char **recorded_inputs; /* what `inputs` points to, if they are the record's */
    /* NULL, or what hears of notes and warnings. It may be called from the thread that reads. */
    void (*listener)(void *context, hr_severity severity, const char *text);
    void *listener_context;
    bool hdf5, resume, renumber, json, hepscore, raw, validate;
} hr_arguments;

/* The value of the last setting with this key, or NULL. */
const char *hr_setting_of(const hr_arguments *request, const char *key);

/* Adds a setting unless the key has one. False if there is no room or no value. */
bool hr_offer_setting(hr_arguments *request, const char *key, const char *value);

__attribute__((format(printf, 3, 4))) void hr_tell(const hr_arguments *request, hr_severity severity,
                                                   const char *format, ...);

/* A first word that names a chain chooses it. Exits after --help, and after bad usage with its message. */
void hr_parse_arguments(int argc, char **argv, hr_use use, const char *words, const char *about,
                        hr_arguments *arguments);

/* The same, with flags of the command's own, whose parser gets `own_input`. */
void hr_parse_own_arguments(int argc, char **argv, hr_use use, const char *words, const char *about,
                            const struct argp *own, void *own_input, hr_arguments *arguments);

#endif

/* The inside of hepreco_request. A tool works on a copy, in which the flags are told from the options and are read. */
#ifndef HR_IO_REQUEST_H
#define HR_IO_REQUEST_H

#include "chain/chain.h"
#include "hepreco/formats.h"
#include "io/frame.h"
#include "io/json.h"

#include <stdio.h>

enum { HR_MAX_SETTINGS = 256 };
#define HR_MOST_EVENTS 1e15
#define HR_GREATEST_SEED (0x1p53 - 1)

/* The tools that take a flag, as bits. explain and tune are studies, and report has the flags of score too. */
enum {
    HR_RECONSTRUCT = 1,
    HR_BENCH = 2,
    HR_SIMULATE = 4,
    HR_SCORE = 8,
    HR_LIST_OPTIONS = 16,
    HR_STUDY = 32,
    HR_SELFTEST = 64,
    HR_REPORT = 128,
    HR_RUNS = HR_RECONSTRUCT | HR_BENCH,
    HR_MAKES_EVENTS = HR_RUNS | HR_SIMULATE
};

typedef enum {
    HR_PLAIN_FLAG,
    HR_OPTION_FLAG, /* it is the chain's option of that name */
    HR_INPUT_FLAG   /* it names data that is read: a record has it, --resume checks it, and no output replaces it */
} hr_flag_role;

/* A list of these ends with {0}. */
typedef struct {
    hepreco_flag shown;
    unsigned tools; /* not needed in a tool's own list */
    hr_flag_role role;
} hr_flag;

typedef struct {
    const char *key, *value; /* a key has '_' for '-'. A switch that is off has no value */
    bool is_option;          /* even if a flag has this key */
    bool is_input;           /* it is an HR_INPUT_FLAG */
    int place;               /* how many inputs were given before it */
} hr_setting;

typedef struct {
    hr_setting at[HR_MAX_SETTINGS];
    int n;
} hr_settings;

/* What a tool leaves. */
typedef struct {
    json_t *json;
    FILE *text; /* for people; in memory */
    hepreco_outcome outcome;
    hr_dataset tables;
    hr_error error;
    double start; /* s */
    char *text_bytes, *json_bytes;
    size_t n_text_bytes;
} hr_result;

struct hepreco_request {
    const struct hr_chain_tools *tools; /* NULL if no chain is named */
    char **inputs;
    int n_inputs;
    hr_settings settings; /* all that was given; in a tool's copy, the options alone */
    hepreco_listener_fn *listener;
    void *listener_context;
    hepreco_ranks ranks;
    const hepreco_formats *formats; /* NULL if the caller supplies none */
    hr_result *result;              /* copies share it */

    /* Only in a tool's copy. */
    hr_settings flags;
    const char *output, *stop_after;
    int format;          /* HR_CSV or another */
    double events, seed; /* events is -1 unless it is given */
    bool resume, renumber, json;
    bool raw;               /* the simulation gives raw data; a chain's `complete_request` or a record says so */
    const char *repeat;     /* the name of the record of a run */
    json_t *record;         /* NULL, or that record, which then gives each input's context */
    char **recorded_inputs; /* what `inputs` points to, if they are the record's */
};

/* The last value of a flag; NULL if it is not given. */
const char *hr_flag_value(const hepreco_request *request, const char *key);

/* Adds a setting to the list unless its key has one. False if there is no room or no value. */
bool hr_offer_setting(hr_settings *list, hr_setting setting);

/* Reads a flag's text, unless that is NULL, by the rules of an option whose key is the flag as it is typed. */
hepreco_status hr_parse_flag(const char *text, hr_option rules, void *value, hr_error *error);
hepreco_status hr_parse_whole_flag(const char *text, const char *flag, double least, double greatest, double *value,
                                   hr_error *error);

/* Gives the listener a note or a warning. */
__attribute__((format(printf, 3, 4))) void hr_tell(const hepreco_request *request, hepreco_notice_kind kind,
                                                   const char *format, ...);

/* Fails if the listener asks to stop. `total` is 0 if it is not known. */
hepreco_status hr_tell_progress(const hepreco_request *request, const char *counted, int64_t done, int64_t total,
                                hr_error *error);

/* Takes the tool's result as JSON, which is NULL if memory has run out. */
hepreco_status hr_give_result(const hepreco_request *request, json_t *json, hepreco_outcome outcome, hr_error *error);

/* Returns the status of a call on the chain, and copies its message if it failed. */
hepreco_status hr_chain_status(const hepreco_chain *chain, hepreco_status status, hr_error *error);

/* The failure of a system call on a file, from errno. */
hepreco_status hr_file_error(hr_error *error, const char *action, const char *path);

hepreco_status hr_load_json(const char *path, json_t **root, hr_error *error);

#endif

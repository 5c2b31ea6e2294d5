/* What the program needs to know of a chain beyond its hr_kind. Each chain NAME of chain/kinds.h that has a line in
 * HR_FRONTENDS defines `hr_NAME_frontend` in src/cli/NAME.c. Any hook may be NULL.
 *
 * With no hook, a CSV file is the table whose required columns it has, and a folder holds <stage>.csv[.gz] files.
 * A file with no "event" column is one event, numbered by its place among the inputs. */
#ifndef HR_IO_FRONTEND_H
#define HR_IO_FRONTEND_H

#include "chain/chain.h"
#include "io/reader.h"
#include "tools/scorer.h"
#include "tools/simulator.h"

/* An event's status in the list of a folder's events. */
typedef enum { HR_EVENT_DONE, HR_EVENT_REFUSED, HR_EVENT_PARTIAL } hr_event_mark;

/* The run that a hook is part of. */
typedef struct {
    hepreco_chain *chain; /* has the user's options; hooks may set more, and conditions */
    /* The flags of these names, or NULL. An `open` hook may choose `stop_after`. */
    const char *detector, *modules, *vertices, *conditions, *stop_after;
    bool validate;
    int64_t input_number; /* from 0 */
    int64_t number_shift; /* the running events' numbers less their own, where an earlier input has taken those */
    bool has_record;      /* the input is from a run of ours, so all its conditions are in its folder */
    uint32_t leftovers;   /* a bit for each stage whose table in the input's folder is not from the folder's run */
    void *state;          /* the hooks' own */
    /* A `begin` hook sets these to add a file, with the input's events, as the table of a stage. */
    const char *extra_stage, *extra_file;
} hr_session;

/* A source of events. A hook's own struct starts with one. */
typedef struct hr_feed {
    /* Appends one event to a frame for each input stage, named after it, or sets `*ended` and appends none. */
    hepreco_status (*next)(struct hr_feed *feed, hr_dataset *events, bool *ended, hr_error *error);
    void (*close)(struct hr_feed *feed);
    /* The file that a stage's rows are from, for messages. If this is NULL, they name the input. */
    const char *(*file)(const struct hr_feed *feed, const char *stage);
    /* Passes over one event without parsing it, or sets `*ended`. If this is NULL, the event is read and dropped. */
    hepreco_status (*skip)(struct hr_feed *feed, int64_t *number, bool *ended, hr_error *error);
    hr_event_mark mark; /* what an earlier run says of the event that was read last */
} hr_feed;

/* `hepreco NAME ...`. `run` gets the words from NAME on, and returns the exit status. A list ends with {0}. */
typedef struct {
    const char *name, *about;
    int (*run)(int argc, char **argv);
} hr_command;

/* Files of an experiment's own, in which `simulate` writes the conditions and this frame, if the events have it. */
typedef struct {
    const char *frame;
    const char *const *files; /* all that the two functions leave in the folder, ended by NULL */
    hepreco_status (*begin)(hr_session *session, const hr_dataset *conditions, const char *folder, hr_error *error);
    hepreco_status (*append)(hr_session *session, const hr_frame *events, const char *folder, hr_error *error);
} hr_native_format;

#define HR_OVERLAY_FILE "conditions.json"

typedef struct {
    const hr_kind *kind;
    const char *about;             /* one line for --help */
    const char *examples;          /* lines for --help, each indented by two spaces */
    const char *flags;             /* which of "modules vertices conditions fit raw validate" it takes */
    const char *input;             /* the stage that a folder of events with their truth gives: "hits" */
    const char *dumped_conditions; /* NULL, or the conditions that `begin` finds beside an input, so a dump gets them */
    /* NULL, or the options, separated by spaces, that describe the data and not the cuts: a simulation hands them on.
     */
    const char *condition_options;
    /* NULL, or the option that names a JSON file which is laid over the description. Dumps have it as HR_OVERLAY_FILE.
     */
    const char *overlay_option;

    /* Recognises an input that is not a CSV file: a folder, or a binary file. Leaves `*feed` NULL if it is not its. */
    hepreco_status (*open_path)(hr_session *session, const char *path, hr_feed **feed, hr_error *error);

    /* Recognises a CSV file by its header. If it sets `*feed`, that owns the reader. */
    hepreco_status (*open_table)(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error);

    /* Called once an input is open, with its path (NULL when simulating), and before the chain is prepared: gives the
     * chain its conditions. Like inputs of one folder share a call; `sum_up` and `end` come before the next. */
    hepreco_status (*begin)(hr_session *session, const char *path, hr_error *error);

    /* Recognises truth for `score` that is not a folder with the scorer's tables. Its frames are named as those. */
    hepreco_status (*open_truth)(hr_session *session, const char *path, hr_feed **feed, hr_error *error);

    /* After each run of the chain; at the end, false for the exit status 1; and last, to free the session's state. */
    hepreco_status (*after_run)(hr_session *session, hr_error *error);
    bool (*sum_up)(const hr_session *session);
    void (*end)(hr_session *session);

    const hr_simulator *simulator, *raw_simulator; /* the second for --raw */
    const hr_native_format *native_format;
    const hr_scorer *scorer;
    const hr_command *commands;
} hr_frontend;

// clang-format off
#define HR_FRONTENDS(X) \
    X(pixel) \
    X(its) \
    X(ecal) \
    /* the end of the list */
// clang-format on

#define HR_DECLARE_FRONTEND(name) extern const hr_frontend hr_##name##_frontend;
HR_FRONTENDS(HR_DECLARE_FRONTEND)

/* Tells the user something on standard error, unless --quiet is given. */
__attribute__((format(printf, 1, 2))) void hr_note(const char *format, ...);

/* Prints the message, and returns the exit status that goes with it. */
int hr_report(const hr_error *error);

/* Returns the status of a call on the chain, and copies its message if it failed. */
hepreco_status hr_chain_status(const hepreco_chain *chain, hepreco_status status, hr_error *error);

/* Sets an option that the input calls for, unless the user or the input's record has. */
hepreco_status hr_suggest_option(hr_session *session, const char *key, const char *value, hr_error *error);

/* Reads a CSV file as the chain's conditions of that name. If hepreco_prepare then blames one of its rows (with
 * hr_error.table and row), the message has the file and the line. */
hepreco_status hr_load_conditions(hr_session *session, const char *name, const char *path, hr_error *error);

#endif

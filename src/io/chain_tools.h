/* What the tools need to know of a chain beyond its hr_kind. Each chain of chain/kinds.h defines one in its
 * tools/hooks.c. Any hook may be NULL.
 *
 * With no hook, a file is the table whose required columns it has, and a folder holds a file for each stage.
 * A file with no "event" column is one event, numbered by its place among the inputs. */
#ifndef HR_IO_CHAIN_TOOLS_H
#define HR_IO_CHAIN_TOOLS_H

#include "io/reader.h"
#include "io/request.h"
#include "io/scorer.h"
#include "io/simulator.h"

/* An event's status in the list of a folder's events. */
typedef enum { HR_EVENT_DONE, HR_EVENT_REFUSED, HR_EVENT_PARTIAL } hr_event_mark;

typedef struct hr_chain_setup hr_chain_setup; /* io/chain_setup.h */

/* An open input, read event by event. A format's own struct starts with one. */
typedef struct hr_event_reader {
    /* Appends one event to a frame for each input stage, named after it, and gives its number; or sets `*ended`. If
     * `events` is NULL, it passes over the event without parsing it. */
    hepreco_status (*next)(struct hr_event_reader *input, hr_dataset *events, int64_t *number, bool *ended,
                           hr_error *error);
    void (*close)(struct hr_event_reader *input);
    /* The file that a stage's rows are from, for messages. If this is NULL, they name the input. */
    const char *(*file)(const struct hr_event_reader *input, const char *stage);
    /* Whether `next` leaves the frames' earlier events alone, always gives the same columns, and allows their fills to
     * wait. It then reads straight into a chunk. */
    bool fills_chunks;
    hr_event_mark mark; /* what an earlier run says of the event that was read last */
} hr_event_reader;

/* Files of an experiment's own, in which `simulate` writes the conditions and this frame, if the events have it. */
typedef struct {
    const char *frame;
    const char *const *files; /* all that the two functions leave in the folder, ended by NULL */
    hepreco_status (*begin)(hr_chain_setup *setup, const hr_dataset *conditions, const char *folder, hr_error *error);
    hepreco_status (*append)(hr_chain_setup *setup, const hr_frame *events, const char *folder, hr_error *error);
    /* The events alone, without what `append` works out from them. */
    hepreco_status (*append_events)(const hr_frame *events, const char *folder, hr_error *error);
} hr_native_format;

/* A text file of results in another form, which one of the chain's flags asks for and names. */
typedef struct {
    const char *flag;
    const char *header; /* its first line; a file without it is never replaced */
    /* Writes the rows of the chain's last run, which was on these tables. */
    hepreco_status (*write_rows)(const hr_chain_setup *setup, const hr_dataset *inputs, FILE *file, hr_error *error);
} hr_export_format;

#define HR_OVERLAY_FILE "conditions.json"

typedef struct hr_chain_tools {
    const hr_kind *kind;
    hepreco_tool command;          /* for --help */
    const hr_flag *flags;          /* its own; hr_flag_value gives their values */
    const char *input;             /* the stage that a folder of events with their truth gives: "hits" */
    const char *dumped_conditions; /* NULL, or the conditions that `begin` finds beside an input, so a dump gets them */
    /* NULL, or the options, separated by spaces, that describe the data and not the cuts: a simulation hands them on.
     */
    const char *condition_options;
    /* NULL, or the option that names a JSON file which is laid over the description. Dumps have it as HR_OVERLAY_FILE,
     * and so may the folder that the flag names. */
    const char *overlay_option, *overlay_flag;

    /* Checks its flags, and adds what they imply. `tool` is a bit such as HR_SIMULATE. */
    hepreco_status (*complete_request)(hepreco_request *request, unsigned tool, hr_error *error);

    /* Recognises an input that is no table: a folder, or a binary file. Leaves `*input` NULL if it is not its. */
    hepreco_status (*open_path)(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

    /* Recognises a table by its columns. If it sets `*input`, that owns the reader. */
    hepreco_status (*open_table)(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error);

    /* Called once an input is open, with its path (NULL when simulating), and before the chain is prepared: gives the
     * chain its conditions. Like inputs of one folder share a call; `sum_up` and `end` come before the next. */
    hepreco_status (*begin)(hr_chain_setup *setup, const char *path, hr_error *error);

    /* Recognises a file of truth that is not one of the scorer's tables. Its frames are named as those. */
    hepreco_status (*open_truth)(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

    /* After each run of the chain; at the end, false for the exit status 1; and last, to free what the `state` holds.
     */
    hepreco_status (*after_run)(hr_chain_setup *setup, hr_error *error);
    bool (*sum_up)(const hr_chain_setup *setup);
    void (*end)(hr_chain_setup *setup);

    const hr_simulator *simulator, *raw_simulator; /* the second if the request is for `raw` data */
    const hr_native_format *native_format;
    const hr_export_format *export_format;
    const hr_scorer *scorer;
    const struct hr_explainer *explainer;         /* tools/explainer.h */
    const struct hr_tuner *tuner;                 /* tools/tuner.h */
    const struct hr_comparison_rules *comparison; /* tools/compare/identity.h */
    const struct hr_drawing *drawing;             /* tools/report/display.h; NULL for hits with tracks */
    const struct hr_command *own_command;         /* tools/command.h */

    /* The flags of each run of `hepreco selftest`, ended by NULL. Together they take every fit and every variant. */
    const char *const *selftest_cases;
} hr_chain_tools;

#define HR_DECLARE_TOOLS(kind, run, tools) extern const hr_chain_tools tools;
HR_KINDS(HR_DECLARE_TOOLS)

/* In the order of hr_kinds, and ended by NULL. */
extern const hr_chain_tools *const hr_all_chain_tools[];

/* NULL if there is none. */
const hr_chain_tools *hr_find_chain_tools(const char *name);

/* What the help of each chain says of its inputs. */
#define HR_INPUT_HELP                                                                                                  \
    ".\nAn INPUT is a file, gzipped or not, a folder, or - for standard input. With none, it simulates events and "    \
    "scores the result.\v"
#define HR_CHAIN_COMMAND(name, about, examples) {name, about, "[INPUT...]", about HR_INPUT_HELP "Examples:\n" examples}

#endif

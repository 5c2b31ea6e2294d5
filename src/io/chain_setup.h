/* A chain as a request sets it up, with its conditions, simulator and scorer. */
#ifndef HR_IO_CHAIN_SETUP_H
#define HR_IO_CHAIN_SETUP_H

#include "io/chain_tools.h"

struct hr_chain_setup {
    hepreco_chain *chain; /* has the user's options; hooks may set more, and conditions */
    const hepreco_request *request;
    const hr_chain_tools *tools;
    hr_workers *readers;    /* of its inputs; they simulate too */
    const hr_kind *kind;    /* with the stages that plug-ins have added */
    const char *stop_after; /* the flag, or NULL; a hook that opens an input may choose it */
    const hr_schema *truth; /* NULL, or the tables that are read from each input, with the chain's input among them */
    int n_truth;
    uint32_t optional_truth;       /* a bit for each that may be absent */
    const hr_simulator *generator; /* the chain's simulator that the request chooses */
    void *simulator_settings, *scorer_settings;
    void *simulator; /* the states of the two, once they are started */
    hr_tally *scorer;
    hr_arena simulator_memory;
    struct hr_samples *samples; /* NULL, or what gets each object that the scorer judges */
    bool only_scores;           /* the chain will not run, so it needs no conditions */
    bool differs;               /* an input has failed the chain's own checks */

    json_t *kept_names; /* NULL, or what holds the names of tables that only a record knows */
    json_t *asked;      /* the chain's options as the command has set them */
    json_t *contexts;   /* as a record has them: the first input's, and each that differs from the one before */

    /* Of the present input. */
    int64_t input_number; /* from 0 */
    int64_t number_shift; /* the running events' numbers less their own, where an earlier input has taken those */
    uint32_t leftovers;   /* a bit for each stage whose table in the input's folder is not from the folder's run */
    bool stands_alone;    /* `begin` may set this: what it has found holds for no other input */
    void *state;          /* the hooks' own, from malloc */
    const char *extra_stage, *extra_file; /* `begin` may set these: a file with the input's events, as that table */
    hr_dataset conditions;                /* those from CSV files or from the simulator */
    char *condition_files[HR_MAX_TABLES];
    json_t *input_record; /* NULL unless the input is from a run of ours, so all its conditions are in its folder */
    json_t *detector_file, *overlay; /* each may be NULL */
    const json_t *recorded_conditions, *recorded_simulation;
    json_t *completed; /* the chain's options once the context was complete */
    bool has_begun;    /* the hook `begin` was called, and its `sum_up` not yet */
};

/* Makes the chain and sets the options. Close it in any case. */
hepreco_status hr_open_setup(hr_chain_setup *setup, const hepreco_request *request, bool simulates, bool scores,
                             hr_error *error);
void hr_close_setup(hr_chain_setup *setup);

/* Lets the hook `sum_up` judge the present input, which may set `differs`. */
void hr_sum_up_setup(hr_chain_setup *setup);

/* Frees what belongs to the present input. */
void hr_drop_context(hr_chain_setup *setup);

hepreco_status hr_prepare_setup(hr_chain_setup *setup, hr_error *error);

/* Sets an option that the input calls for, unless the user or the input's record has. */
hepreco_status hr_suggest_option(hr_chain_setup *setup, const char *key, const char *value, hr_error *error);

/* Reads a file as the chain's conditions of that name. If hepreco_prepare then blames one of its rows (with
 * hr_error.table and row), the message has the file and the line. */
hepreco_status hr_load_conditions(hr_chain_setup *setup, const char *name, const char *path, hr_error *error);

/* The same with the table of that name in a folder or beside a file, if there is one and the chain has none yet. */
hepreco_status hr_take_conditions(hr_chain_setup *setup, const char *name, const char *place, hr_error *error);

/* Fills an empty frame with the chain's conditions at that place in its kind's list. */
hepreco_status hr_copy_conditions(hr_frame *copy, const hepreco_chain *chain, int place, hr_error *error);

/* The stage that the run ends with, as a place among the kind's tables. */
int hr_last_stage(const hr_chain_setup *setup);

/* Prepares the chain, starts the simulator and gives the chain its conditions. */
hepreco_status hr_start_simulator(hr_chain_setup *setup, hr_error *error);

/* Replaces the "<table>, row N" of a message about a frame's row by its file and line. */
hepreco_status hr_blame_line(hr_error *error, const hr_frame *frame, const char *file);

/* ---- context.c. An input's context is its detector, preset, options and conditions. They come from the request, then
 * from the record of the run that wrote the input, then from the files beside it. A setup has one at a time. ---- */

/* Takes the last input's context off the chain, and gives it the detector, preset and options of this one, which is
 * NULL for simulated events. `setup.input_number` is its place. Open the input next: that may suggest more. */
hepreco_status hr_enter_context(hr_chain_setup *setup, const char *input, hr_error *error);

/* Gives the chain the input's conditions, or starts the simulator; prepares it; and adds to `setup->contexts`. */
hepreco_status hr_complete_context(hr_chain_setup *setup, const char *input, hr_error *error);

/* The last of those steps alone, for a chain that is prepared. */
hepreco_status hr_record_context(hr_chain_setup *setup, const char *input, hr_error *error);

/* Whether a word is among those of a list that spaces separate, which may be NULL. */
bool hr_lists_word(const char *list, const char *word);

#endif

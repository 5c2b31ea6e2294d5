/* A chain as a command's arguments set it up, with its conditions, simulator and scorer. */
#ifndef HR_IO_TASK_H
#define HR_IO_TASK_H

#include "cli/arguments.h"

typedef struct {
    hr_session session; /* first, so that a hook's session leads back here */
    const hr_arguments *arguments;
    const hr_frontend *frontend;
    const hr_kind *kind;
    const hr_simulator *generator; /* the frontend's simulator that the arguments choose */
    void *simulator_settings, *scorer_settings;
    void *simulator, *scorer; /* their states, once they are started */
    hr_samples *samples;      /* NULL, or what gets each object that the scorer judges */
    bool only_scores;         /* the chain will not run, so it needs no conditions */
    bool differs;             /* an input has failed the frontend's checks */

    json_t *asked;    /* the chain's options as the command has set them */
    json_t *contexts; /* as a record has them: the first input's, and each that differs from the one before */
    bool is_mixed;    /* there are several */

    /* Of the present input. */
    hr_dataset conditions; /* those from CSV files or from the simulator */
    char *condition_files[HR_MAX_TABLES];
    json_t *input_record, *detector_file, *overlay; /* each may be NULL */
    const json_t *recorded_conditions, *recorded_simulation;
    json_t *completed; /* the chain's options once the context was complete */
    bool has_begun;    /* the frontend's `begin` was called, and its `sum_up` not yet */
} hr_task;

/* Makes the chain and sets the options. Close it in any case. */
hepreco_status hr_open_task(hr_task *task, const hr_arguments *arguments, bool simulates, bool scores, hr_error *error);
void hr_close_task(hr_task *task);

/* Lets the frontend sum up the present input, which may set `differs`. */
void hr_sum_up_task(hr_task *task);

/* Frees what belongs to the present input. */
void hr_drop_context(hr_task *task);

hepreco_status hr_prepare_task(hr_task *task, hr_error *error);

/* The stage that the run ends with, as a place among the kind's tables. */
int hr_last_stage(const hr_task *task);

/* Prepares the chain, starts the simulator and gives the chain its conditions. */
hepreco_status hr_start_simulator(hr_task *task, hr_error *error);

/* Replaces the "<table>, row N" of a message about a frame's row by its file and line. */
hepreco_status hr_blame_line(hr_error *error, const hr_frame *frame, const char *file);

#endif

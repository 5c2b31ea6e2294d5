/* A setup's scorer: giving it events, and showing what it found. */
#ifndef HR_TOOLS_SCORES_H
#define HR_TOOLS_SCORES_H

#include "io/chain_setup.h"
#include "tools/figures.h"

/* Scores the same events of both. With no `results` it takes the outputs of the chain's last run,
 * less the events that it refused. */
hepreco_status hr_add_scores(hr_chain_setup *setup, const hr_dataset *truth, const hr_dataset *results,
                             hr_error *error);

/* Events that the scores leave out, wholly or in part. */
typedef struct {
    int64_t n_refused, n_partial, n_without_truth;
} hr_left_out;

/* Counts an event of an output, which has this mark. Returns whether it is left out whole. */
bool hr_leaves_out(hr_left_out *left_out, hr_event_mark mark, const hr_dataset *results);

/* Says which they are. False if there are none. */
bool hr_describe_left_out(const hr_left_out *left_out, char *text, size_t bytes);

/* Scores an output, a folder or its main file, against the truth that the inputs of the setup's request are. That
 * has the output's record, if there is one. */
hepreco_status hr_score_output(hr_chain_setup *setup, const char *output, int64_t *n_events, hr_left_out *left_out,
                               hr_error *error);

/* The scores so far. Returns how many there are. */
int hr_summarise(const hr_chain_setup *setup, hr_score scores[HR_MAX_SCORES]);

/* Each as an object with the members of hr_score. */
json_t *hr_list_scores(const hr_chain_setup *setup);

/* That list for people, under the cuts behind each. */
void hr_print_scores(FILE *text, const hr_chain_setup *setup);

/* An object of the scores' values by their keys, and under "cuts" one of their cuts. */
json_t *hr_scores_as_json(const hr_chain_setup *setup);

#endif

/* The tables of seeds, candidates and tuples, when a caller gives them or wants them. A whole run needs none, so this
 * is plain code on the host. */
#ifndef HR_TRACKER_LISTS_H
#define HR_TRACKER_LISTS_H

#include "core/list.h"
#include "tracker/batch.h"

typedef struct {
    int32_t event, round, name; /* their order in a table */
    int32_t first, n_hits;      /* in `rows` */
    float likelihood, curvature;
} hr_tracker_item;

/* All zero, it is empty. */
typedef struct {
    HR_LIST(hr_tracker_item) items;
    HR_LIST(int32_t) rows;
} hr_tracker_list;

/* A row that names an unknown hit refuses its event. Without the column "round", all are of the last. */
void hr_tracker_read_list(hr_stream *stream, const hr_job *job, int table, const hr_tracker_batch *batch,
                          hr_tracker_list *list);

/* Puts a given list where its stage would have left it. Seeds and candidates are those of the batch's round. */
void hr_tracker_give_list(hr_stream *stream, int table, const hr_tracker_list *list, hr_tracker_batch *batch);

/* Adds what that stage has just made. */
void hr_tracker_note_list(hr_stream *stream, int table, const hr_tracker_batch *batch, hr_tracker_list *list);

void hr_tracker_write_list(hr_stream *stream, hr_job *job, int table, const hr_tracker_batch *batch,
                           hr_tracker_list *list);

void hr_tracker_free_list(hr_tracker_list *list);

#endif

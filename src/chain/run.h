/* One run of a chain. Its events, or their parts, are cut into batches, and the streams take those in turn. */
#ifndef HR_RUN_H
#define HR_RUN_H

#include "chain/chain.h"

/* What one batch made. The offsets are on the host, and the columns where the outputs go. */
typedef struct {
    int32_t n_parts;
    hr_rows tables[]; /* one for each wanted table, in order */
} hr_piece;

/* An event, or some of its rows if they are independent. */
typedef struct {
    int64_t event;
    const hr_piece *piece; /* of the batch that starts with this part */
    const char *refusal;
    hr_bad_row bad_row;
    bool came_refused; /* in one input, so its rows in the others need make no sense */
} hr_part;

/* An output whose columns the batches fill themselves. */
typedef struct {
    char *columns[HR_MAX_COLUMNS];
    int64_t n_rows, n_values, most_rows, most_values;
    bool is_open, has_gap; /* a batch failed or found no room, so the table must be joined after all */
} hr_placed;

typedef struct {
    hepreco_chain *chain;
    uint32_t given, computed, wanted;
    const hepreco_table *leader; /* an input, for the events' numbers */
    int64_t n_events, n_parts;
    hr_part *parts;
    int64_t *offsets[HR_MAX_TABLES]; /* each input's rows, by part */
    int most_at_work;                /* batches in their stages at once; 0 for any number */
    int64_t n_done;                  /* batches that are through their stages */
    bool places_rows;                /* the batches put their rows straight into the outputs */
    int64_t next_to_place;           /* the first part of the batch whose turn that is */
    hr_placed placed[HR_MAX_TABLES];
} hr_run;

/* Takes parts `first` to `first + n - 1` through the stages. After HEPRECO_ERR_MEMORY fewer may still fit, and after
 * HEPRECO_ERR_INPUT the other parts may be good. `batch` is their turn among the run's batches. */
hepreco_status hr_run_batch(hr_run *run, hr_stream *stream, int64_t batch, int64_t first, int32_t n);

/* The input rows and list values before a part. */
int64_t hr_weight_before(const hr_run *run, int64_t part);

/* Ends every batch, even one that failed. It sets `keeps_rows` if the piece has columns in the stream's `kept`. */
const hr_piece *hr_export_batch(hr_run *run, hr_stream *stream, const hr_job *job, int64_t first, bool *keeps_rows);

/* For the outputs' columns: on the device if they stay there, and pinned if a device copies into them. */
hr_arena *hr_output_arena(hepreco_chain *chain, bool is_pinned);

/* Joins the pieces into the chain's outputs. */
hepreco_status hr_assemble_outputs(hr_run *run);

/* A copy of the text that lasts as long as the outputs. NULL on failure, which the chain records. */
const char *hr_run_keep(hr_run *run, const char *text);

/* Cleared host memory that lasts as long as the outputs. NULL on failure, which the chain records. */
void *hr_run_take(hr_run *run, size_t bytes);

#endif

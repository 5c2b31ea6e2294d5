/* Between the stages' own arrays and the public tables, on the host. A full run needs only the vertices' part. */
#ifndef HR_ITS_EXCHANGE_H
#define HR_ITS_EXCHANGE_H

#include "core/list.h"
#include "its/frame.h"

/* Rows of a table of candidates, kept until the frame is done. */
typedef struct {
    int64_t n, capacity;
    char *rows;
} hr_its_kept_rows;

struct hr_its_exchange {
    hr_its_kept_rows kept[HR_ITS_N_TABLES];
    hr_rows *given;                    /* the tables from the tracklets to the fits, each on the host once it is read */
    struct hr_its_numbered *by_number; /* the clusters, once a table is read */
    hr_its_index index;                /* on the host, likewise */
    const float *phi;                  /* by slot, once a sector's candidates are kept */
};

/* Sets the batch's `events`, `rof_numbers` and `rof_state`, from the least and the greatest ROF number in each time
 * frame. For the frames that lack a place for some numbers, it also writes the place of each cluster's ROF. */
void hr_its_list_rofs(hr_its_frame *batch, const hr_its_range *spans, int32_t *rof_by_row);
/* One time frame of the batch, with its ROFs counted from 0. It shares the batch's arrays. */
hr_its_frame hr_its_time_frame(const hr_its_frame *batch, int32_t event);

/* The next three take one time frame. */
/* The place of a ROF's number in that list, or -1. */
int32_t hr_its_find_rof(const hr_its_frame *frame, int32_t number);
void hr_its_mask_by_clusters(hr_its_frame *frame);
/* Also drops the vertices, sorted by ROF, of the masked ROFs. Returns how many are left. */
int32_t hr_its_mask_by_vertices(hr_its_frame *frame, hr_its_vertex *vertices, int32_t n);

/* A given table, as the host can read it. */
hr_rows hr_its_view_table(hr_its_frame *frame, int table);
/* Copies one time frame's given vertices, but for those outside its ROFs, and returns their number. */
int32_t hr_its_read_vertices(hr_its_frame *frame, hr_its_vertex *to);
/* Puts given candidates where their stage would have: those of the pass's iteration, and of its length. */
void hr_its_read_candidates(hr_its_frame *frame, int table);

/* Keeps what the stage has just made from the slice's own clusters, if its table is wanted. */
void hr_its_keep_candidates(hr_its_frame *frame, int table);

/* Opens and fills every wanted table but the tracks. */
void hr_its_write_tables(hr_its_frame *frame);

/* As the host can read them. */
static inline hr_ordered_pairs hr_its_view_pairs(hr_stream *stream, hr_ordered_pairs from, int32_t n_owners)
{
    return (hr_ordered_pairs){from.n, HR_VIEW(stream, from.first, n_owners + 1), HR_VIEW(stream, from.inner, from.n),
                              HR_VIEW(stream, from.outer, from.n)};
}

static inline hr_ordered_pairs hr_its_view_tracklets(hr_its_frame *frame)
{
    const hr_its_tracklets *from = &frame->args.graph.tracklets;
    return hr_its_view_pairs(frame->stream, (hr_ordered_pairs){from->n, from->first, from->inner, from->outer}, 0);
}

#endif

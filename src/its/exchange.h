/* Between the stages' own arrays and the public tables, on the host. A full run needs only the vertices' part. */
#ifndef HR_ITS_EXCHANGE_H
#define HR_ITS_EXCHANGE_H

#include "its/frame.h"

/* Rows of a table of candidates, kept until the frame is done. */
typedef struct {
    int64_t n, capacity;
    char *rows;
} hr_its_notes;

struct hr_its_exchange {
    hr_its_notes notes[HR_ITS_N_TABLES];
    hr_rows *given;                    /* the tables from the tracklets to the fits, each on the host once it is read */
    struct hr_its_numbered *by_number; /* the clusters, once a table is read */
    hr_its_index index;                /* on the host, likewise */
    const float *phi;                  /* by slot, once a sector's candidates are noted */
};

/* Sets the frame's `rof_numbers` and what goes with them, from the least and the greatest number of its clusters. */
void hr_its_list_rofs(hr_its_frame *frame, int32_t first, int32_t last);
/* The place of a ROF's number in that list, or -1. */
int32_t hr_its_find_rof(const hr_its_frame *frame, int32_t number);

/* Each of these puts a given table where its stage would have. Only the rows of the pass's iteration count. */
void hr_its_read_vertices(hr_its_frame *frame);
void hr_its_read_tracklets(hr_its_frame *frame);
void hr_its_read_cells(hr_its_frame *frame);
void hr_its_read_neighbours(hr_its_frame *frame);
void hr_its_read_candidates(hr_its_frame *frame, int table); /* roads or fits of the pass's length */

/* Notes what the stage has just made from the slice's own clusters, if its table is wanted. */
void hr_its_note(hr_its_frame *frame, int table);

/* Opens and fills every wanted table but the tracks. */
void hr_its_write_tables(hr_its_frame *frame);

#define HR_ITS_VIEW(frame, array, n) ((__typeof__(array))hr_view((frame)->stream, array, sizeof *(array) * (size_t)(n)))

#endif

/* What the stages know of one event. Its arrays are in the event's workspace, or borrowed from an input.
 * Rank 0 writes a stage's part, at the end of its kernel. Hits are named by their index in `hits`. */
#ifndef HR_PIXEL_EVENT_H
#define HR_PIXEL_EVENT_H

#include "offload/filter.h"
#include "offload/sort.h"
#include "pixel/config.h"
#include "pixel/tables.h"

/* In the order of their numbers. Not padded. Only x, y and z are always there. */
typedef struct {
    int32_t n;
    const int32_t *number; /* NULL for 0, 1, ... */
    const int32_t *module, *layer, *size_y;
    const float *x, *y, *z, *var_x, *var_y;
    const float *covariance[6]; /* global: xx, xy, yy, xz, yz, zz; it overrides var_x and var_y */
} hr_hits;

enum { HR_PHI_SHIFT = 7, HR_PHI_BINS = HR_TURN >> HR_PHI_SHIFT };

/* The hits again, by layer and bin of azimuth, and in no fixed order within a bin. A place here is a "slot". */
typedef struct {
    int32_t *first_in_bin;   /* by layer * HR_PHI_BINS + bin */
    int32_t *azimuth_of_hit; /* plus a whole turn for each layer */
    /* pair_base[p + 1] + hit orders by layer pair p and then by inner hit, with few gaps. The last entry is the end. */
    int64_t *pair_base;
    int32_t *hit, *layer;
    float *x, *y, *r, *z, *phi, *size; /* phi: 0 to HR_TURN - 1. size: NaN if unknown. Both are whole numbers */
} hr_binned_hits;

/* The doublets that have a connection, in serial order: see kernels/cells.h. */
typedef struct {
    int32_t n;
    int32_t *inner, *outer;
    hr_lists next; /* the outward connections, rising */
} hr_cells;

typedef struct {
    int32_t n;
    hr_lists hits;  /* inside out; three at least */
    int32_t *cells; /* beside hits.values: the cell that starts at that hit, or -1. NULL if the tuples were an input */
    int32_t *quality; /* HR_LOOSE; or HR_DUPLICATE, and then not fitted; or HR_BAD */
} hr_tuples;

/* By tuple. Every value is finite; they are all 0 where `fitted` is 0, for a duplicate or a fit that failed. */
typedef struct {
    int32_t *fitted;
    HR_FIT_VALUES(HR_COLUMN_POINTER)
} hr_fits_by_tuple;

/* The rows of the tracks table. */
typedef struct {
    int32_t n;
    const int32_t *tuple;                       /* NULL if the tracks were an input */
    const int32_t *number;                      /* NULL for 0, 1, ... */
    const int32_t *quality, *n_hits, *n_layers; /* where an input lacks them, values that pass every cut */
    const float *pt, *zip, *var_zip;
    int32_t *vertex; /* NULL until the vertices are found; -1 not selected, -2 noise or an outlier */
} hr_tracks;

/* By falling sum of pT^2. */
typedef struct {
    int32_t n;
    float *z, *z_err, *sum_pt2, *chi2;
    hr_lists tracks;
} hr_vertices;

typedef struct {
    hr_digis digis;
    hr_raw_errors errors;
    hr_clusters clusters;
    hr_hits hits;
    hr_binned_hits binned;
    hr_pairs doublets; /* inner and outer slot */
    hr_cells cells;
    hr_tuples tuples;
    hr_lists tuples_by_length;
    hr_fits_by_tuple fits;
    hr_tracks tracks;
    hr_vertices vertices;
    int32_t rows[HR_PIXEL_N_TABLES], values[HR_PIXEL_N_TABLES]; /* of each table and its lists; a stage sets its own */
    int32_t first_value[HR_PIXEL_N_TABLES];                     /* where its lists start in the batch's table */
} hr_pixel_event;

HR_INLINE int32_t hr_first_slot(const hr_binned_hits *hits, int32_t layer)
{
    return hits->first_in_bin[(ptrdiff_t)layer * HR_PHI_BINS];
}

HR_INLINE int32_t hr_hit_number(const hr_hits *hits, int32_t hit) { return hits->number ? hits->number[hit] : hit; }

/* The index of the hit with that number, or -1. */
HR_INLINE int32_t hr_find_hit(const hr_hits *hits, int32_t number)
{
    if (!hits->number)
        return number >= 0 && number < hits->n ? number : -1;
    int32_t low = 0;
    for (int32_t high = hits->n; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (hits->number[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < hits->n && hits->number[low] == number ? low : -1;
}

#endif

/* What the tracker's stages hand to each other, for a batch of events. All pointers are the processor's.
 * A hit is known by its row in the batch's input, or during a round by its slot in that round's grid. */
#ifndef HR_TRACKER_BATCH_H
#define HR_TRACKER_BATCH_H

#include "offload/launch.h"
#include "offload/transpose.h"
#include "tracker/config.h"
#include "tracker/tables.h"

enum { HR_TRACKER_FREE = -1 };

/* A layer's hits are binned in sectors of phi, and each sector in fine bins of the reach. */
// clang-format off
#define HR_TRACKER_GRID_MEMBERS(X) \
    X(position) \
    X(min_reach) \
    X(max_reach) \
    X(half_thickness) \
    X(var_u) \
    X(var_v) X(material) X(energy_loss) X(hole_cost) X(end_cost) X(n_sectors) X(n_bins) X(bins_per_cm) \
    X(first_cell_bits) X(n_bands) X(bands_per_cm)
// clang-format on

typedef int32_t hr_tracker_bits __attribute__((may_alias));

#define HR_ONE_FLOAT(name) float name;
typedef struct __attribute__((aligned(16))) {
    HR_TRACKER_GRID_MEMBERS(HR_ONE_FLOAT)
} hr_tracker_grid;

typedef struct {
    _Alignas(16) float x;
    float y, z;
    int32_t layer;
} hr_tracker_hit;

typedef struct {
    _Alignas(16) float x;
    float y, z;
    float log_density; /* of the free hits around it, per cm2 */
} hr_tracker_point;

/* The hits of one layer of one event have the slots from `first` on. Those still free come first. */
typedef struct {
    int32_t first, n_hits, n_free;
} hr_tracker_span;

typedef struct {
    _Alignas(16) int32_t slots[3]; /* inside out */
    float curvature, slope, quality;
    int32_t name; /* differs between the seeds of an event, and does not depend on the schedule */
} hr_tracker_seed;

enum { HR_TRACKER_LOST = -1 }; /* in place of a candidate's hit that a rival has won */

/* The search packs a slot and a lane into one number. */
enum { HR_TRACKER_MAX_ROWS = INT32_MAX / 16 };

typedef enum { HR_TRACKER_OPEN, HR_TRACKER_ACCEPTED, HR_TRACKER_REJECTED } hr_tracker_standing;

/* A seed with the hits that following has found: first the outer ones on the way out, then the others on the way in. */
typedef struct {
    int32_t n_hits, n_outer, n_layers, n_holes;
    float likelihood, q_over_p, var_q_over_p;
    hr_tracker_standing standing;
} hr_tracker_candidate;

/* Where a candidate's hit is among its entries, counting the hits from the inside out. */
HR_INLINE int32_t hr_tracker_entry_at(const hr_tracker_candidate *candidate, int32_t hit)
{
    int32_t n_inner = candidate->n_hits - candidate->n_outer;
    return hit < n_inner ? candidate->n_hits - 1 - hit : hit - n_inner;
}

/* A track's hits, inside out. It is filed under the row of its first hit. */
typedef struct {
    int32_t first, n_hits, round;
    float likelihood;
} hr_tracker_tuple;

enum { HR_TRACKER_N_SEEDS, HR_TRACKER_N_UNIQUE, HR_TRACKER_N_FOLLOWED, HR_TRACKER_N_CANDIDATES, HR_TRACKER_N_COUNTERS };

typedef struct {
    hr_tracker_constants constants;
    hr_fault_code *fault_codes;
    int32_t n_events, n_rows;
    bool is_alone; /* one thread does it all, so it needs no atomics */

    /* By row */
    const int32_t *first_row, *number;
    const float *x, *y, *z, *var_rphi, *var_r, *var_z;
    hr_tracker_hit *hits;
    float *reach, *phi;
    int32_t *owner; /* the first row of the track that has it, or HR_TRACKER_FREE */
    hr_tracker_tuple *tuples;

    /* By surface, cell or slot */
    hr_tracker_span *spans;
    hr_tracker_grid *grids;
    int32_t *cell_first, *density;
    float *log_density;
    int32_t *slot_surface, *free_rows, *old_free_rows, *slot_row, *slot_cell;
    hr_tracker_point *points;
    uint64_t *claim;

    /* This round's. The lists of seeds are in no fixed order. */
    hr_tracker_round round;
    int32_t round_number, contest;
    int32_t *counters;
    hr_tracker_seed *seeds;
    int32_t n_seeds, *seeds_of_slot;         /* the first of a middle hit's seeds, and their number */
    int32_t n_listed, *listed, *next_listed; /* the seeds that a step works on, and those that it passes on */
    hr_tracker_candidate *candidates;        /* by seed */
    int32_t *entries;                        /* by seed, max_hits slots */

    /* The accepted candidates' rows, in no fixed order; then the tuples in order, with rows for their hits. */
    int32_t *tuple_rows, *n_tuple_rows;
    int32_t *tuples_before, *first_hits; /* by row; by tuple */
    hr_tracker_list_rows ordered;
    hr_tracker_track_rows tracks;
} hr_tracker_batch;

/* How many cells the grids may have. */
enum { HR_TRACKER_CELLS_PER_HIT = 2, HR_TRACKER_SPARE_CELLS = 32, HR_TRACKER_DENSITY_BINS = 16 };

typedef void hr_tracker_stage_fn(hr_stream *stream, hr_job *job, hr_tracker_batch *batch);

hr_tracker_stage_fn HR_NAME(hr_tracker_find_seeds), HR_NAME(hr_tracker_follow_seeds), HR_NAME(hr_tracker_order_tuples),
    HR_NAME(hr_tracker_fit), HR_NAME(hr_tracker_find_vertices);

/* The steps between them, which have no table. */
void HR_NAME(hr_tracker_place_hits)(hr_stream *stream, hr_tracker_batch *batch);
void HR_NAME(hr_tracker_bin_hits)(hr_stream *stream, hr_tracker_batch *batch);
void HR_NAME(hr_tracker_select)(hr_stream *stream, hr_tracker_batch *batch);

/* Returns the first of n places in a list that all threads fill. */
HR_INLINE int32_t hr_reserve_places(const hr_tracker_batch *batch, int32_t *length, int32_t n)
{
    return batch->is_alone ? (*length += n) - n : hr_atomic_add(length, n);
}

/* The seeds that the last launch passed on, and counted there, become those that the next one works on. */
static inline void hr_tracker_pass_on(hr_stream *stream, hr_tracker_batch *batch, int counter)
{
    int32_t *done = batch->listed;
    batch->listed = batch->next_listed;
    batch->next_listed = done;
    hr_download(stream, &batch->n_listed, batch->counters + counter, sizeof batch->n_listed);
}

#endif

/* Keeps the lanes of the multifit busy. Most digis take two passes and a few take dozens, so those that are still
 * running when most have converged are set aside, and go on later in each other's company. No result depends on it. */
#ifndef HR_ECAL_KERNELS_FIT_QUEUE_H
#define HR_ECAL_KERNELS_FIT_QUEUE_H

#include "ecal/pulse_model.h"

#include <string.h>

/* A fit, and what it takes to go on with it in another lane. */
typedef struct {
    hr_ecal_fit fit;
    hr_ints row, crystal, correlation, covariance;
    hr_floats rms;
} hr_ecal_digi_fit;

enum { HR_ECAL_FIT_FIELDS = sizeof(hr_ecal_digi_fit) / sizeof(hr_ints) };

#if HR_DEVICE

/* A tile is one digi. Each launch is a round: it takes the list that the one before has left, and leaves a shorter one.
 */

typedef union {
    hr_ecal_digi_fit lanes;
    hr_ints field[HR_ECAL_FIT_FIELDS];
} hr_ecal_fit_fields;

typedef struct {
    int32_t capacity, *count; /* the count goes on past the capacity */
    int32_t *fields;          /* `capacity` values of each */
} hr_ecal_fit_list;

typedef struct {
    hr_ecal_batch batch;
    int32_t number, n_tiles;
    hr_ecal_fit_list taken, left;
} hr_ecal_round;

typedef struct {
    const hr_ecal_round *round;
    int32_t tile;
    bool has_work;
} hr_ecal_queue;

/* A batch that does not fill the device gains less than a launch costs, and has one round. */
static inline bool hr_ecal_next_round(hr_stream *stream, hr_ecal_round *round)
{
    enum { HR_ECAL_ROUNDS = 4 };
    int32_t n_rounds = round->batch.n_rows > HR_ECAL_MANY_ROWS ? HR_ECAL_ROUNDS : 1, *counts = NULL;
    if (++round->number > n_rounds)
        return false;
    if (round->number == 1 && n_rounds > 1) {
        counts = HR_TAKE(stream, int32_t, HR_ECAL_ROUNDS);
        hr_upload(stream, counts, (int32_t[HR_ECAL_ROUNDS]){0}, sizeof(int32_t[HR_ECAL_ROUNDS]));
    }
    round->taken = round->left;
    round->n_tiles = round->number == 1 ? round->batch.n_rows : round->taken.capacity;
    round->left = (hr_ecal_fit_list){0};
    if (round->number < n_rounds) {
        round->left.capacity = round->n_tiles / 2;
        round->left.count = round->number == 1 ? counts : round->taken.count + 1;
        round->left.fields = HR_TAKE(stream, int32_t, (size_t)HR_ECAL_FIT_FIELDS *(size_t)round->left.capacity);
    }
    return !hr_stream_status(stream);
}

HR_INLINE hr_ecal_queue hr_ecal_open_queue(const hr_ecal_round *round, int32_t tile)
{
    return (hr_ecal_queue){round, tile, round->number == 1 || tile < *round->taken.count};
}

HR_INLINE bool hr_ecal_has_work(const hr_ecal_queue *queue) { return queue->has_work; }

HR_INLINE bool hr_ecal_take_fresh(hr_ecal_queue *queue, int32_t *first)
{
    *first = queue->tile;
    queue->has_work = false;
    return queue->round->number == 1;
}

HR_INLINE void hr_ecal_take_waiting(const hr_ecal_queue *queue, hr_ecal_digi_fit *lanes)
{
    hr_ecal_fit_list list = queue->round->taken;
    hr_ecal_fit_fields taken;
    HR_EACH (k, HR_ECAL_FIT_FIELDS)
        taken.field[k][0] = list.fields[(int64_t)k * list.capacity + queue->tile];
    *lanes = taken.lanes;
}

/* Returns whether this thread is done. One that finds the list full goes on to the end. */
HR_INLINE bool hr_ecal_set_aside(const hr_ecal_queue *queue, const hr_ecal_digi_fit *lanes, int32_t n_passes)
{
    hr_ecal_fit_list list = queue->round->left;
    if (!lanes->fit.is_running[0] || !list.capacity || n_passes != (queue->round->number == 1 ? 2 : 1))
        return !lanes->fit.is_running[0];
    int32_t place = hr_atomic_add(list.count, 1);
    if (place >= list.capacity)
        return false;
    hr_ecal_fit_fields left = {*lanes};
    HR_EACH (k, HR_ECAL_FIT_FIELDS)
        list.fields[(int64_t)k * list.capacity + place] = left.field[k][0];
    return true;
}

#else

/* One round is enough: each tile has a queue of its own, whose digis go on as soon as they fill a block. */

enum { HR_ECAL_TILE = 2048, HR_ECAL_ENOUGH_LANES = HR_LANES - HR_LANES / 8 * 2 };

typedef struct {
    hr_ecal_batch batch;
    int32_t number, n_tiles;
} hr_ecal_round;

typedef struct {
    int32_t first, end; /* the rows that are still fresh */
    int32_t n, field[HR_ECAL_FIT_FIELDS][3 * HR_LANES];
} hr_ecal_queue;

static inline bool hr_ecal_next_round(hr_stream *stream, hr_ecal_round *round)
{
    round->n_tiles = round->batch.n_rows / HR_ECAL_TILE + (round->batch.n_rows % HR_ECAL_TILE > 0);
    return ++round->number == 1 && !hr_stream_status(stream);
}

HR_INLINE hr_ecal_queue hr_ecal_open_queue(const hr_ecal_round *round, int32_t tile)
{
    int32_t first = tile * HR_ECAL_TILE;
    return (hr_ecal_queue){.first = first, .end = first + hr_min(round->batch.n_rows - first, HR_ECAL_TILE)};
}

HR_INLINE bool hr_ecal_has_work(const hr_ecal_queue *queue) { return queue->first < queue->end || queue->n; }

/* False if those that wait go next. */
HR_INLINE bool hr_ecal_take_fresh(hr_ecal_queue *queue, int32_t *first)
{
    bool is_fresh = queue->first < queue->end && queue->n < HR_LANES;
    *first = queue->first;
    queue->first += is_fresh ? HR_LANES : 0;
    return is_fresh;
}

/* Lanes that it cannot fill hold old digis, which do not run. */
HR_INLINE void hr_ecal_take_waiting(hr_ecal_queue *queue, hr_ecal_digi_fit *lanes)
{
    int32_t start = hr_max(queue->n - HR_LANES, 0);
    HR_EACH (k, HR_ECAL_FIT_FIELDS)
        memcpy((char *)lanes + sizeof(hr_ints) * (size_t)k, &queue->field[k][start], sizeof(hr_ints));
    lanes->fit.is_running = hr_count_from(start) < queue->n;
    queue->n = start;
}

/* Returns whether the block is done, since too few of its lanes run. */
HR_INLINE bool hr_ecal_set_aside(hr_ecal_queue *queue, const hr_ecal_digi_fit *lanes, int32_t n_passes)
{
    (void)n_passes;
    int n_running = hr_count_lanes(lanes->fit.is_running);
    if (n_running == 0 || n_running >= HR_ECAL_ENOUGH_LANES)
        return n_running == 0;
    HR_EACH (k, HR_ECAL_FIT_FIELDS) {
        hr_ints values;
        memcpy(&values, (const char *)lanes + sizeof values * (size_t)k, sizeof values);
        hr_compress(&queue->field[k][queue->n], lanes->fit.is_running, values);
    }
    queue->n += n_running;
    return true;
}

#endif

HR_INLINE void hr_ecal_store_lanes(const hr_ecal_batch *batch, const hr_ecal_digi_fit *lanes, hr_mask which)
{
    const hr_ecal_amplitudes *table = &batch->amplitudes;
    const hr_ecal_fit *fit = &lanes->fit;
    HR_FOR_CHOSEN (lane, 0, which) {
        int32_t row = lanes->row[lane];
        table->amplitude[row] = (float)fit->amplitudes[HR_ECAL_IN_TIME][lane];
        table->chi2[row] = (float)fit->chi2[lane];
        table->flags[row] = (uint8_t)fit->flags[lane];
        if (!table->passes)
            continue;
        table->passes[row] = (uint8_t)fit->passes[lane];
        HR_EACH (b, HR_ECAL_PULSES)
            if (b != HR_ECAL_IN_TIME)
                hr_ecal_oot(batch, b)[row] = (float)fit->amplitudes[b][lane];
    }
}

#endif

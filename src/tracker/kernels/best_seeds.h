/* What the search for seeds holds while it works on some middle hits: pairs that wait to fill the lanes, and each
 * hit's best seeds so far. */
#ifndef HR_TRACKER_BEST_SEEDS_H
#define HR_TRACKER_BEST_SEEDS_H

#include "offload/columns.h"
#include "tracker/batch.h"

/* Pairs are completed many in a row, so that a GPU's neighbouring threads do that long work together. */
enum { HR_QUEUED_PAIRS = HR_LANES == 1 ? 32 : 8 * HR_LANES };

typedef struct {
    int32_t n, middle[HR_LANES == 1 ? 1 : HR_QUEUED_PAIRS], outer[HR_QUEUED_PAIRS];
} hr_pair_queue;

HR_INLINE bool hr_has_room(const hr_pair_queue *queue) { return queue->n <= HR_QUEUED_PAIRS - HR_LANES; }

HR_INLINE void hr_push_pairs(hr_pair_queue *queue, hr_mask chosen, hr_ints middle, hr_ints outer)
{
    hr_compress(queue->middle + (HR_LANES == 1 ? 0 : queue->n), chosen, middle);
    queue->n += hr_compress(queue->outer + queue->n, chosen, outer);
}

/* Returns the lanes that got one. */
HR_INLINE hr_mask hr_pop_pairs(hr_pair_queue *queue, hr_ints *middle, hr_ints *outer)
{
    hr_mask has_pair = hr_count_from(0) < queue->n;
    queue->n = hr_max(queue->n - HR_LANES, 0);
    *middle = hr_load(queue->middle + (HR_LANES == 1 ? 0 : queue->n)) & has_pair;
    *outer = hr_load(queue->outer + queue->n) & has_pair;
    return has_pair;
}

/* A hit holds more seeds than it will keep, since several may be one particle's. */
enum { HR_MIDDLE_HITS = HR_LANES == 1 ? 1 : 256, HR_HELD_SEEDS = 6, HR_NEW_SEEDS = HR_LANES == 1 ? 1 : 8 * HR_LANES };

typedef struct {
    int32_t first_slot, n_slots, n_held[HR_MIDDLE_HITS];
    hr_tracker_seed held[HR_MIDDLE_HITS][HR_HELD_SEEDS]; /* the best first */
    int32_t n_new, new_slots[3][HR_NEW_SEEDS];
    float new_values[3][HR_NEW_SEEDS]; /* curvature, slope, quality */
} hr_best_seeds;

HR_INLINE void hr_clear_seeds(hr_best_seeds *best, int32_t begin, int32_t end)
{
    best->n_new = 0;
    best->first_slot = begin;
    best->n_slots = end - begin;
    for (int32_t i = 0; i < end - begin; i++)
        best->n_held[i] = 0;
}

HR_INLINE bool hr_is_better_seed(const hr_tracker_seed *a, const hr_tracker_seed *b)
{
    if (a->quality != b->quality)
        return a->quality > b->quality;
    return a->slots[0] != b->slots[0] ? a->slots[0] < b->slots[0] : a->slots[2] < b->slots[2];
}

HR_INLINE void hr_offer_seed(hr_best_seeds *best, hr_tracker_seed seed)
{
    int32_t hit = seed.slots[1] - best->first_slot, place = hr_min(best->n_held[hit], HR_HELD_SEEDS - 1);
    hr_tracker_seed *held = best->held[hit];
    if (best->n_held[hit] == HR_HELD_SEEDS && !hr_is_better_seed(&seed, &held[place]))
        return;
    best->n_held[hit] = place + 1;
    for (; place > 0 && hr_is_better_seed(&seed, &held[place - 1]); place--)
        held[place] = held[place - 1];
    held[place] = seed;
}

HR_INLINE void hr_offer_new_seeds(hr_best_seeds *best)
{
    for (int32_t i = 0; i < best->n_new; i++)
        hr_offer_seed(best, (hr_tracker_seed){{best->new_slots[0][i], best->new_slots[1][i], best->new_slots[2][i]},
                                              best->new_values[0][i],
                                              best->new_values[1][i],
                                              best->new_values[2][i],
                                              0});
    best->n_new = 0;
}

/* The seeds are offered later, many at once, so that the search has no branch that depends on them. */
HR_INLINE void hr_collect_seeds(hr_best_seeds *best, hr_mask chosen, hr_ints inner, hr_ints middle, hr_ints outer,
                                hr_floats curvature, hr_floats slope, hr_floats quality)
{
    int32_t n = HR_LANES == 1 ? 0 : best->n_new;
    hr_compress(best->new_slots[0] + n, chosen, inner);
    hr_compress(best->new_slots[1] + n, chosen, middle);
    hr_compress_floats(best->new_values[0] + n, chosen, curvature);
    hr_compress_floats(best->new_values[1] + n, chosen, slope);
    hr_compress_floats(best->new_values[2] + n, chosen, quality);
    best->n_new = n + hr_compress(best->new_slots[2] + n, chosen, outer);
    if (best->n_new > HR_NEW_SEEDS - HR_LANES)
        hr_offer_new_seeds(best);
}

/* Whether two seeds with neighbouring hits have one direction, so that they would be followed to the same track. */
HR_INLINE bool hr_seeds_are_alike(const hr_tracker_seed *a, const hr_tracker_seed *b)
{
    float secant = 1 + hr_abs(a->slope);
    return (hr_abs(a->slope - b->slope) < 0.004f * secant) &&
           (hr_abs(a->curvature - b->curvature) < 0.03f * hr_abs(a->curvature) + 2e-4f * secant);
}

HR_INLINE void hr_write_seeds(const hr_tracker_batch *batch, hr_best_seeds *best)
{
    int32_t total = 0;
    hr_offer_new_seeds(best);
    for (int32_t hit = 0; hit < best->n_slots; hit++) {
        hr_tracker_seed *held = best->held[hit];
        int32_t n = 0;
        for (int32_t i = 0; i < best->n_held[hit] && n < batch->round.seeds_per_hit; i++) {
            bool is_new = held[i].quality >= held[0].quality - batch->round.seed_margin;
            for (int32_t k = 0; k < n; k++)
                is_new &= !hr_seeds_are_alike(&held[k], &held[i]);
            if (is_new)
                held[n++] = held[i];
        }
        total += best->n_held[hit] = n;
    }
    int32_t index = total ? hr_reserve_places(batch, &batch->counters[HR_TRACKER_N_SEEDS], total) : 0;
    for (int32_t hit = 0; hit < best->n_slots; hit++) {
        batch->seeds_of_slot[best->first_slot + hit] = index * (HR_TRACKER_MAX_SEEDS_PER_HIT + 1) + best->n_held[hit];
        for (int32_t i = 0; i < best->n_held[hit]; i++, index++) {
            hr_tracker_seed seed = best->held[hit][i];
            seed.name = seed.slots[1] * batch->round.seeds_per_hit + i;
            batch->seeds[index] = seed;
        }
    }
}

#endif

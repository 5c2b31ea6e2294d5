/* Tuples: the candidates that keep their hits. No hit is in two of them.
 *
 * Each hit goes to the likeliest candidate that has it, and one that wins all its free hits is accepted. Its rivals
 * lose those hits, and some likelihood for each; a rival stays in the contest if it still has the round's
 * min_likelihood and most of its hits. After a few passes this is the greedy choice, whatever the order of the work.
 * Reads the listed candidates. Writes the hits' owners, and each accepted candidate's rows from the inside out. */
#include "offload/offsets.h"
#include "tracker/kernels/claims.h"

#define LOST_HIT_COST 7.f /* of log-likelihood */
#define LEAST_SHARE 0.7f  /* of its hits, that a candidate must keep */

enum { N_PASSES = 3, LEAST_HITS = 3 };

HR_INLINE int32_t *entries_of(const hr_tracker_batch *batch, int32_t index)
{
    return batch->entries + (int64_t)index * batch->constants.max_hits;
}

/* A candidate's hits are all over the memory. */
HR_INLINE void prefetch_ahead(const hr_tracker_batch *batch, int32_t item)
{
    enum { NEAR = 3, FAR = 8 };
    if (HR_LANES == 1 || item + FAR >= batch->n_listed)
        return;
    int32_t near = batch->listed[item + NEAR], far = batch->listed[item + FAR];
    hr_prefetch(&batch->candidates[far + FAR]);
    hr_prefetch(&batch->seeds[far].name);
    hr_prefetch(entries_of(batch, far));
    hr_prefetch(entries_of(batch, far) + 15);
    for (int32_t i = 0; batch->candidates[near].standing == HR_TRACKER_OPEN && i < batch->candidates[near].n_hits;
         i++) {
        int32_t slot = hr_max(entries_of(batch, near)[i], 0);
        hr_prefetch(batch->claim + slot);
        hr_prefetch(batch->slot_row + slot);
    }
}

HR_INLINE void claim_hits(const hr_tracker_batch *batch, int32_t item)
{
    int32_t index = batch->listed[item];
    hr_tracker_candidate *candidate = &batch->candidates[index];
    int32_t *entries = entries_of(batch, index);
    if (candidate->standing != HR_TRACKER_OPEN)
        return;
    prefetch_ahead(batch, item);
    int32_t n_free = 0;
    for (int32_t i = 0; i < candidate->n_hits; i++) {
        if (entries[i] != HR_TRACKER_LOST && hr_read_claim(batch, entries[i]) == HR_TAKEN) {
            candidate->likelihood -= LOST_HIT_COST;
            entries[i] = HR_TRACKER_LOST;
        }
        n_free += entries[i] != HR_TRACKER_LOST;
    }
    if (n_free < LEAST_HITS || (float)n_free < LEAST_SHARE * (float)candidate->n_hits ||
        candidate->likelihood <= batch->round.min_likelihood) {
        candidate->standing = HR_TRACKER_REJECTED;
        return;
    }
    uint64_t claim = hr_claim_of(batch, candidate->likelihood, batch->seeds[index].name);
    for (int32_t i = 0; i < candidate->n_hits; i++)
        if (entries[i] != HR_TRACKER_LOST)
            hr_claim_hit(batch, entries[i], claim);
}

HR_INLINE void accept_winner(const hr_tracker_batch *batch, int32_t item)
{
    int32_t index = batch->listed[item], n = 0;
    hr_tracker_candidate *candidate = &batch->candidates[index];
    const int32_t *entries = entries_of(batch, index);
    if (candidate->standing != HR_TRACKER_OPEN)
        return;
    prefetch_ahead(batch, item);
    uint64_t claim = hr_claim_of(batch, candidate->likelihood, batch->seeds[index].name);
    for (int32_t i = 0; i < candidate->n_hits; i++) {
        if (entries[i] != HR_TRACKER_LOST && hr_read_claim(batch, entries[i]) != claim)
            return;
        n += entries[i] != HR_TRACKER_LOST;
    }
    candidate->standing = HR_TRACKER_ACCEPTED;
    int32_t first = hr_reserve_places(batch, batch->n_tuple_rows, n), *hits = batch->tuple_rows + first;
    for (int32_t i = 0, place = 0; i < candidate->n_hits; i++) {
        int32_t entry = entries[hr_tracker_entry_at(candidate, i)];
        if (entry != HR_TRACKER_LOST)
            hits[place++] = entry;
    }
    for (int32_t i = 0; i < n; i++) {
        hr_claim_hit(batch, hits[i], HR_TAKEN);
        hits[i] = batch->slot_row[hits[i]];
        batch->owner[hits[i]] = hits[0];
    }
    batch->tuples[hits[0]] = (hr_tracker_tuple){first, n, batch->round_number, candidate->likelihood};
}

void HR_NAME(hr_tracker_select)(hr_stream *stream, hr_tracker_batch *batch)
{
    for (int pass = 0; pass < N_PASSES; pass++) {
        batch->contest = pass + 1;
        HR_RUN_FLAT(stream, claim_hits, batch, batch->n_listed);
        HR_RUN_FLAT(stream, accept_winner, batch, batch->n_listed);
    }
    batch->contest = 0;
}

/* The tuples of all rounds, in the order of their first hits' rows */

HR_INLINE void mark_first_hits(const hr_tracker_batch *batch, int32_t block)
{
    int32_t first = block * HR_LANES;
    hr_store(batch->tuples_before + first, -(hr_load(batch->owner + first) == hr_count_from(first)));
}

HR_INLINE void start_event(const hr_tracker_batch *batch, int32_t event)
{
    batch->ordered.first_row[event] = batch->tuples_before[batch->first_row[event]];
}

HR_INLINE void count_hits(const hr_tracker_batch *batch, int32_t tuple)
{
    batch->ordered.first_value[tuple] = batch->tuples[batch->first_hits[tuple]].n_hits;
}

HR_INLINE void list_tuple(const hr_tracker_batch *batch, int32_t tuple)
{
    const hr_tracker_list_rows *list = &batch->ordered;
    hr_tracker_tuple found = batch->tuples[batch->first_hits[tuple]];
    list->round[tuple] = found.round;
    list->likelihood[tuple] = found.likelihood;
    for (int32_t i = 0; i < found.n_hits; i++)
        list->hits[list->first_value[tuple] + i] = batch->tuple_rows[found.first + i];
}

void HR_NAME(hr_tracker_order_tuples)(hr_stream *stream, hr_job *job, hr_tracker_batch *batch)
{
    (void)job;
    hr_tracker_list_rows *list = &batch->ordered;
    batch->tuples_before = HR_TAKE(stream, int32_t, batch->n_rows + 1);
    batch->first_hits = HR_TAKE(stream, int32_t, batch->n_rows);
    HR_RUN_FLAT(stream, mark_first_hits, batch, hr_lane_blocks(batch->n_rows));
    list->n_rows = HR_NAME(hr_pick)(stream, batch->tuples_before, batch->n_rows, batch->first_hits);
    list->first_row = HR_TAKE(stream, int32_t, batch->n_events + 1);
    list->first_value = HR_TAKE(stream, int32_t, list->n_rows + 1);
    HR_RUN_FLAT(stream, start_event, batch, batch->n_events + 1);
    HR_RUN_FLAT(stream, count_hits, batch, list->n_rows);
    list->n_values = (int32_t)HR_NAME(hr_offsets)(stream, list->first_value, list->n_rows);
    list->round = HR_TAKE(stream, int32_t, list->n_rows);
    list->likelihood = HR_TAKE(stream, float, list->n_rows);
    list->hits = HR_TAKE(stream, int32_t, list->n_values);
    HR_RUN_FLAT(stream, list_tuple, batch, list->n_rows);
}

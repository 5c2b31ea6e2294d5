/* Tuples: the candidates that keep their hits. No hit is in two of them.
 *
 * Each hit goes to the likeliest candidate that has it, and one that wins all its free hits is accepted. Its rivals
 * lose those hits, and what they added to the likelihood; a rival stays in the contest if it still has the round's
 * min_likelihood and most of its hits. After a few passes this is the greedy choice, whatever the order of the work.
 * Reads the listed candidates. Writes the hits' owners, and each accepted candidate's rows from the inside out. */
#include "offload/columns.h"
#include "tracker/kernels/claims.h"

enum { N_PASSES = 4, LEAST_HITS = 3 };

HR_INLINE hr_tracker_entry *entries_of(const hr_tracker_batch *batch, int32_t index)
{
    return batch->entries + (int64_t)index * batch->constants.max_hits;
}

HR_INLINE int32_t slot_of(hr_tracker_entry entry) { return (int32_t)((uint32_t)entry / HR_TRACKER_GAINS); }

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
    for (int32_t i = 0; batch->candidates[near].standing == HR_TRACKER_OPEN && i < batch->candidates[near].n_hits; i++) {
        int32_t slot = slot_of(hr_max(entries_of(batch, near)[i], 0));
        hr_prefetch(batch->claim + slot);
        hr_prefetch(batch->slot_row + slot);
    }
}

HR_INLINE void claim_hits(const hr_tracker_batch *batch, int32_t item)
{
    int32_t index = batch->listed[item];
    hr_tracker_candidate *candidate = &batch->candidates[index];
    hr_tracker_entry *entries = entries_of(batch, index);
    if (candidate->standing != HR_TRACKER_OPEN)
        return;
    prefetch_ahead(batch, item);
    int32_t n_free = 0;
    for (int32_t i = 0; i < candidate->n_hits; i++) {
        if (entries[i] != HR_TRACKER_LOST && hr_read_claim(batch, slot_of(entries[i])) == HR_TAKEN) {
            candidate->likelihood -= (float)(entries[i] % HR_TRACKER_GAINS) + TUNE(11, 2);
            entries[i] = HR_TRACKER_LOST;
        }
        n_free += entries[i] != HR_TRACKER_LOST;
    }
    if (n_free < LEAST_HITS || n_free < TUNE(12, 0.7f) * (float)candidate->n_hits || candidate->likelihood <= batch->round.min_likelihood) {
        candidate->standing = HR_TRACKER_REJECTED;
        return;
    }
    uint64_t claim = hr_claim_of(batch, candidate->likelihood, batch->seeds[index].name);
    for (int32_t i = 0; i < candidate->n_hits; i++)
        if (entries[i] != HR_TRACKER_LOST)
            hr_claim_hit(batch, slot_of(entries[i]), claim);
}

HR_INLINE void accept_winner(const hr_tracker_batch *batch, int32_t item)
{
    int32_t index = batch->listed[item], n = 0;
    hr_tracker_candidate *candidate = &batch->candidates[index];
    const hr_tracker_entry *entries = entries_of(batch, index);
    if (candidate->standing != HR_TRACKER_OPEN)
        return;
    prefetch_ahead(batch, item);
    uint64_t claim = hr_claim_of(batch, candidate->likelihood, batch->seeds[index].name);
    for (int32_t i = 0; i < candidate->n_hits; i++) {
        if (entries[i] != HR_TRACKER_LOST && hr_read_claim(batch, slot_of(entries[i])) != claim)
            return;
        n += entries[i] != HR_TRACKER_LOST;
    }
    candidate->standing = HR_TRACKER_ACCEPTED;
    PAIR(1, batch->slot_surface[batch->seeds[index].slots[1]], batch->slot_surface[batch->seeds[index].slots[2]], 1);
    int32_t first = hr_reserve_places(batch, batch->n_tuple_rows, n), *hits = batch->tuple_rows + first;
    for (int32_t i = 0, place = 0, n_inner = candidate->n_hits - candidate->n_outer; i < candidate->n_hits; i++) {
        hr_tracker_entry entry = entries[i < n_inner ? candidate->n_hits - 1 - i : i - n_inner];
        if (entry != HR_TRACKER_LOST)
            hits[place++] = slot_of(entry);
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

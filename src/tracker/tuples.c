/* Tuples: the candidates that keep their hits. No hit is in two of them.
 *
 * Each hit goes to the likeliest candidate that has it, and one that wins all its free hits is accepted. Its rivals
 * lose those hits, and what they added to the likelihood; a rival stays in the contest if it still has the round's
 * min_likelihood and most of its hits. After a few passes this is the greedy choice, whatever the order of the work.
 * Reads the listed candidates. Writes the hits' owners, and each accepted candidate's rows from the inside out. */
#include "tracker/kernels/claims.h"

enum { N_PASSES = 4, LEAST_HITS = 3 };

HR_INLINE hr_tracker_entry *entries_of(const hr_tracker_batch *batch, int32_t index)
{
    return batch->entries + (int64_t)index * batch->constants.max_hits;
}

HR_INLINE void claim_hits(const hr_tracker_batch *batch, int32_t item)
{
    int32_t index = batch->listed[item];
    hr_tracker_candidate *candidate = &batch->candidates[index];
    hr_tracker_entry *entries = entries_of(batch, index);
    if (candidate->standing != HR_TRACKER_OPEN)
        return;
    int32_t n_free = 0;
    for (int32_t i = 0; i < candidate->n_hits; i++) {
        if (entries[i].row >= 0 && batch->owner[entries[i].row] != HR_TRACKER_FREE) {
            candidate->likelihood -= hr_max(entries[i].gain, 0.f) + TUNE(11, 2);
            entries[i].row = -1;
        }
        n_free += entries[i].row >= 0;
    }
    if (n_free < LEAST_HITS || n_free < TUNE(12, 0.7f) * (float)candidate->n_hits || candidate->likelihood <= batch->round.min_likelihood) {
        candidate->standing = HR_TRACKER_REJECTED;
        return;
    }
    uint64_t claim = hr_claim_of(batch, candidate->likelihood, batch->seeds[index].name);
    for (int32_t i = 0; i < candidate->n_hits; i++)
        if (entries[i].row >= 0)
            hr_claim_hit(batch, entries[i].row, claim);
}

/* Within a layer the hits were found by their chi2, not along the track. */
HR_INLINE void order_within_layers(const hr_tracker_batch *batch, int32_t *rows, int32_t n)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    float way = batch->z[rows[n - 1]] > batch->z[rows[0]] ? 1 : -1;
    for (int32_t i = 1; i < n; i++) {
        int32_t row = rows[i], surface = batch->surface[row], place = i;
        for (; place > 0 && batch->surface[rows[place - 1]] == surface; place--) {
            bool on_disc = surface % detector->n_layers >= detector->first_disc;
            if (on_disc ? way * (batch->z[row] - batch->z[rows[place - 1]]) >= 0 : batch->r[row] >= batch->r[rows[place - 1]])
                break;
            rows[place] = rows[place - 1];
        }
        rows[place] = row;
    }
}

HR_INLINE void accept_winner(const hr_tracker_batch *batch, int32_t item)
{
    int32_t index = batch->listed[item], n = 0;
    hr_tracker_candidate *candidate = &batch->candidates[index];
    const hr_tracker_entry *entries = entries_of(batch, index);
    if (candidate->standing != HR_TRACKER_OPEN)
        return;
    for (int32_t i = 0; i < candidate->n_hits; i++) {
        if (entries[i].row >= 0 && hr_name_in_claim(batch->claim[entries[i].row]) != batch->seeds[index].name)
            return;
        n += entries[i].row >= 0;
    }
    candidate->standing = HR_TRACKER_ACCEPTED;
    PAIR(1, batch->slot_surface[batch->seeds[index].slots[1]], batch->slot_surface[batch->seeds[index].slots[2]], 1);
    int32_t first = hr_atomic_add(batch->n_tuple_rows, n), *rows = batch->tuple_rows + first;
    for (int32_t i = 0, place = 0, n_inner = candidate->n_hits - candidate->n_outer; i < candidate->n_hits; i++) {
        int32_t row = entries[i < n_inner ? candidate->n_hits - 1 - i : i - n_inner].row;
        if (row >= 0)
            rows[place++] = row;
    }
    order_within_layers(batch, rows, n);
    batch->tuples[rows[0]] = (hr_tracker_tuple){first, n, batch->round_number, candidate->likelihood};
    for (int32_t i = 0; i < n; i++)
        batch->owner[rows[i]] = rows[0];
}

void HR_NAME(hr_tracker_select)(hr_stream *stream, hr_tracker_batch *batch)
{
    for (int pass = 0; pass < N_PASSES; pass++) {
        batch->contest++;
        HR_RUN_FLAT(stream, claim_hits, batch, batch->n_listed);
        HR_RUN_FLAT(stream, accept_winner, batch, batch->n_listed);
    }
    batch->contest++;
}

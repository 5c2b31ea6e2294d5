/* Takes the fits by rising chi2, and accepts each that shares few enough clusters with those accepted before it.
 * A fit's fate depends only on the better fits that share a cluster with it, and never changes once it is known.
 * So threads may settle the fits in any order, round after round, and reach the result of the serial loop. */
#include "its/frame.h"
#include "offload/expand.h"

enum { OPEN = -2, REJECTED = -1 }; /* else accepted: the number of clusters that better tracks have too */
enum { NO_CLAIM = -1 };

/* A claim is fit << HR_ITS_LAYER_BITS | the cluster's place in it. Those on one cluster form a linked list. */
typedef struct {
    hr_its_args frame;
    int32_t *fate, *next_claim;
} selection_args;

HR_INLINE void clear_claims(const selection_args *args, int32_t fit)
{
    const hr_its_args *frame = &args->frame;
    args->fate[fit] = frame->fits.chi2[fit] >= 0 ? OPEN : REJECTED;
    for (int32_t k = 0, length = frame->pass.length; k < length; k++) {
        int32_t slot = frame->fits.slots[(int64_t)fit * length + k];
        hr_atomic_write(&frame->first_claim[slot], NO_CLAIM);
        if (frame->taken[slot] != HR_ITS_FREE) /* only given fits can be on an earlier pass's clusters */
            args->fate[fit] = REJECTED;
    }
}

HR_INLINE void stake_claims(const selection_args *args, int32_t fit)
{
    const hr_its_args *frame = &args->frame;
    for (int32_t k = 0, length = frame->pass.length; args->fate[fit] == OPEN && k < length; k++) {
        int64_t at = (int64_t)fit * length + k;
        args->next_claim[at] = __atomic_exchange_n(&frame->first_claim[frame->fits.slots[at]],
                                                   fit << HR_ITS_LAYER_BITS | k, __ATOMIC_RELAXED);
    }
}

/* Between fits of equal chi2. Their clusters decide, since their order depends on how the frame was sliced. */
HR_INLINE bool comes_first(const hr_its_args *args, int64_t a, int64_t b)
{
    for (int32_t k = 0, length = args->pass.length; k < length; k++)
        if (args->fits.slots[a * length + k] != args->fits.slots[b * length + k])
            return args->fits.slots[a * length + k] < args->fits.slots[b * length + k];
    return a < b;
}

HR_INLINE int32_t judge(const selection_args *args, int32_t fit)
{
    const hr_its_args *frame = &args->frame;
    const hr_its_settings *settings = &frame->constants.settings;
    int32_t length = frame->pass.length, n_shared = 0, n_counted = 0;
    const int32_t *slots = frame->fits.slots + (int64_t)fit * length;
    for (int32_t k = settings->share_first_cluster; k < length; k++)
        n_counted += hr_atomic_read(&frame->taken[slots[k]]) != HR_ITS_FREE;
    if (n_counted > settings->cluster_sharing)
        return REJECTED;

    float chi2 = frame->fits.chi2[fit];
    n_counted = 0;
    for (int32_t k = 0; k < length; k++) {
        bool is_shared = false, is_excused = false;
        for (int32_t claim = frame->first_claim[slots[k]]; claim != NO_CLAIM;) {
            int32_t rival = claim >> HR_ITS_LAYER_BITS, place = claim & (HR_ITS_MAX_LAYERS - 1);
            claim = args->next_claim[(int64_t)rival * length + place];
            float rival_chi2 = frame->fits.chi2[rival];
            bool is_better = rival_chi2 < chi2;
            if ((rival_chi2 == chi2) & (rival != fit))
                is_better = comes_first(frame, rival, fit);
            int32_t fate = hr_atomic_read(&args->fate[rival]);
            if (is_better & (fate == OPEN))
                return OPEN;
            is_shared |= is_better & (fate >= 0);
            is_excused |= is_better & (fate >= 0) & (k + place == 0) & settings->share_first_cluster;
        }
        n_shared += is_shared, n_counted += is_shared && !is_excused;
    }
    if (n_counted > settings->cluster_sharing)
        return REJECTED;
    for (int32_t k = 0; k < length; k++)
        hr_atomic_write(&frame->taken[slots[k]], frame->pass.number);
    return n_shared;
}

HR_INLINE bool is_within_two_rofs(const hr_its_args *args, int32_t fit)
{
    const int32_t *slots = args->fits.slots + (int64_t)fit * args->pass.length;
    int32_t first = hr_its_rof_of(args->index.place[slots[0]]), second = first;
    for (int32_t k = 1; k < args->pass.length; k++) {
        int32_t rof = hr_its_rof_of(args->index.place[slots[k]]);
        if (rof != first && second != first && rof != second)
            return false;
        second = rof != first ? rof : second;
    }
    return true;
}

/* One round. An open fit makes the total uncountable. */
HR_INLINE int32_t count_track(const selection_args *args, int32_t fit)
{
    enum { TRIES = HR_LANES > 1 ? 1 : 4 }; /* a GPU's threads run side by side, so waiting a little pays */
    int32_t fate = args->fate[fit];
    for (int attempt = 0; attempt < TRIES && fate == OPEN; attempt++) {
        fate = judge(args, fit);
        hr_atomic_write(&args->fate[fit], fate);
    }
    if (fate == OPEN)
        return HR_TOO_MANY;
    return fate >= 0 && (args->frame.constants.settings.delta_rof == 0 || is_within_two_rofs(&args->frame, fit));
}

HR_INLINE void keep_track(const selection_args *args, int32_t fit, int32_t place)
{
    const hr_its_args *frame = &args->frame;
    int64_t track = frame->tracks.n + place, length = frame->pass.length;
    for (int32_t k = 0; k < length; k++)
        frame->tracks.slots[track * frame->constants.layers.n + k] = frame->fits.slots[fit * length + k];
    const hr_float_quad *from = (const hr_float_quad *)(frame->fits.states + (int64_t)fit * HR_ITS_FIT_FLOATS);
    hr_float_quad *to = (hr_float_quad *)(frame->tracks.states + track * HR_ITS_FIT_FLOATS);
    for (int k = 0; k < HR_ITS_FIT_FLOATS / 4; k++)
        to[k] = from[k];
    frame->tracks.origins[track] = (struct hr_its_origin){frame->pass.number, (uint8_t)frame->pass.iteration,
                                                          (uint8_t)length, (uint8_t)args->fate[fit]};
}

HR_DEFINE_EXPANSION(accepted, selection_args, count_track, keep_track)

void HR_NAME(hr_its_select)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    int32_t n = frame->args.fits.n;
    if (n == 0)
        return;
    selection_args args = {.frame = frame->args, .fate = HR_TAKE(stream, int32_t, n)};
    args.next_claim = HR_TAKE(stream, int32_t, (size_t)n *(size_t)args.frame.pass.length);
    int32_t *places = HR_TAKE(stream, int32_t, n + 1);
    HR_RUN_FLAT(stream, clear_claims, &args, n);
    HR_RUN_FLAT(stream, stake_claims, &args, n);
    hr_expansion plan;
    while (accepted_count(stream, &args, &plan, n, places) >= HR_UNCOUNTABLE)
        continue;
    accepted_fill(stream, &args, &plan);
    frame->args.tracks.n += hr_stream_status(stream) ? 0 : plan.total;
}

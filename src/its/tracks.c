/* The stage "tracks". Reads the fits; takes them by rising chi2, and accepts each that shares few enough clusters with
 * those accepted before it. After the last pass, extension.c completes short tracks.
 * A fit's status depends only on the better fits that share a cluster with it, and never changes once it is known.
 * So threads may settle the fits in any order, round after round, and reach the result of the serial loop. */
#include "its/frame.h"
#include "offload/buckets.h"

enum { UNDECIDED = -2, REJECTED = -1 }; /* else accepted: the number of clusters that better tracks have too */
enum { NO_CLAIM = -1 };

/* A claim is fit << HR_ITS_LAYER_BITS | the cluster's place in it. Those on one cluster form a linked list. */
typedef struct {
    hr_its_args frame;
    int32_t *status, *first_track; /* by fit */
    int32_t *next_claim;
    int32_t round, *last_open_round; /* the latest that left a fit undecided */
} selection_args;

HR_INLINE void clear_claims(const selection_args *args, int32_t fit)
{
    const hr_its_args *frame = &args->frame;
    if (fit == 0)
        *args->last_open_round = 0;
    args->status[fit] = frame->fits.chi2[fit] >= 0 ? UNDECIDED : REJECTED;
    for (int32_t k = 0, length = frame->pass.length; k < length; k++) {
        int32_t slot = frame->fits.slots[(int64_t)fit * length + k];
        hr_atomic_write(&frame->first_claim[slot], NO_CLAIM);
        if (frame->taken[slot] != HR_ITS_FREE) /* only given fits can be on an earlier pass's clusters */
            args->status[fit] = REJECTED;
    }
}

HR_INLINE void claim_clusters(const selection_args *args, int32_t fit)
{
    const hr_its_args *frame = &args->frame;
    for (int32_t k = 0, length = frame->pass.length; args->status[fit] == UNDECIDED && k < length; k++) {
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
            int32_t other = claim >> HR_ITS_LAYER_BITS, place = claim & (HR_ITS_MAX_LAYERS - 1);
            claim = args->next_claim[(int64_t)other * length + place];
            float other_chi2 = frame->fits.chi2[other];
            bool is_better = other_chi2 < chi2;
            if ((other_chi2 == chi2) & (other != fit))
                is_better = comes_first(frame, other, fit);
            int32_t status = hr_atomic_read(&args->status[other]);
            if (is_better & (status == UNDECIDED))
                return UNDECIDED;
            is_shared |= is_better & (status >= 0);
            is_excused |= is_better & (status >= 0) & (k + place == 0) & settings->share_first_cluster;
        }
        n_shared += is_shared, n_counted += is_shared && !is_excused;
    }
    if (n_counted > settings->cluster_sharing)
        return REJECTED;
    for (int32_t k = 0; k < length; k++)
        hr_atomic_write(&frame->taken[slots[k]], frame->pass.number);
    return n_shared;
}

/* The serial loop itself, which is quicker for a lone thread. `order` is by rising chi2, then by first cluster. */
static void judge_in_order(const selection_args *args, int32_t *order, int32_t n)
{
    const hr_its_args *frame = &args->frame;
    const float *chi2 = frame->fits.chi2;
    for (int32_t i = 1; i < n; i++)
        for (int32_t k = i, fit = order[i];
             k > 0 && chi2[order[k - 1]] == chi2[fit] && comes_first(frame, fit, order[k - 1]); k--)
            order[k] = order[k - 1], order[k - 1] = fit;
    for (int32_t i = 0, length = frame->pass.length; i < n; i++) {
        const int32_t *slots = frame->fits.slots + (int64_t)order[i] * length;
        bool is_free = true;
        hr_prefetch(frame->fits.slots + (int64_t)order[hr_min(i + 8, n - 1)] * length);
        for (int32_t k = 0; k < length; k++)
            is_free &= frame->taken[slots[k]] == HR_ITS_FREE;
        for (int32_t k = 0; is_free && k < length; k++)
            frame->taken[slots[k]] = frame->pass.number;
        args->status[order[i]] = is_free ? 0 : REJECTED;
    }
}

static void select_serially(hr_stream *stream, const selection_args *args)
{
    const hr_its_candidates *fits = &args->frame.fits;
    int32_t n = fits->n, *bucket = HR_TAKE(stream, int32_t, n);
    uint64_t *key = HR_TAKE(stream, uint64_t, n);
    hr_lists sorted = {HR_TAKE(stream, int32_t, n + 1), HR_TAKE(stream, int32_t, n)};
    for (int32_t fit = 0; fit < n && !hr_stream_status(stream); fit++) {
        float chi2 = fits->chi2[fit] + 0, share = 1 - 10 / (10 + hr_abs(chi2)); /* spreads the usual chi2 from 0 to 1 */
        bucket[fit] = chi2 >= 0 ? hr_min((int32_t)(share * (float)n), n - 1) : -1;
        key[fit] = (uint64_t)hr_float_key(chi2) << 32 | (uint32_t)fits->slots[(int64_t)fit * args->frame.pass.length];
        args->status[fit] = REJECTED;
    }
    judge_in_order(args, sorted.values, HR_NAME(hr_sort_into_buckets)(stream, bucket, key, n, n, sorted));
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

HR_INLINE void run_round(const selection_args *args, int32_t fit)
{
    enum { TRIES = HR_LANES > 1 ? 1 : 4 }; /* a GPU's threads run side by side, so waiting a little pays */
    int32_t status = args->status[fit];
    for (int attempt = 0; attempt < TRIES && status == UNDECIDED; attempt++) {
        status = judge(args, fit);
        hr_atomic_write(&args->status[fit], status);
    }
    if (status == UNDECIDED && hr_atomic_read(args->last_open_round) != args->round)
        hr_atomic_write(args->last_open_round, args->round);
    args->first_track[fit] =
        status >= 0 && (args->frame.constants.settings.delta_rof == 0 || is_within_two_rofs(&args->frame, fit));
}

static void select_in_rounds(hr_stream *stream, selection_args *args)
{
    int32_t n = args->frame.fits.n;
    args->next_claim = HR_TAKE(stream, int32_t, (size_t)n *(size_t)args->frame.pass.length);
    args->last_open_round = HR_TAKE(stream, int32_t, 1);
    HR_RUN_FLAT(stream, clear_claims, args, n);
    HR_RUN_FLAT(stream, claim_clusters, args, n);
    for (int32_t last_open = 0; last_open == args->round;) {
        args->round++;
        HR_RUN_FLAT(stream, run_round, args, n);
        hr_download(stream, &last_open, args->last_open_round, sizeof last_open);
    }
}

HR_INLINE void keep_track(const selection_args *args, int32_t fit)
{
    if (args->first_track[fit] == args->first_track[fit + 1])
        return;
    const hr_its_args *frame = &args->frame;
    int32_t track = frame->tracks.n + args->first_track[fit];
    hr_its_copy_fit(frame, fit, track);
    frame->tracks.origins[track] = (struct hr_its_origin){frame->pass.number, (uint8_t)frame->pass.iteration,
                                                          (uint8_t)frame->pass.length, (uint8_t)args->status[fit]};
}

void HR_NAME(hr_its_select_tracks)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    int32_t n = frame->args.fits.n;
    if (n == 0)
        return;
    selection_args args = {.frame = frame->args, .status = HR_TAKE(stream, int32_t, n)};
    args.first_track = HR_TAKE(stream, int32_t, n + 1);
    const hr_its_settings *settings = &args.frame.constants.settings;
    if (!HR_DEVICE && stream->threads == 1 && !settings->cluster_sharing && !settings->share_first_cluster) {
        select_serially(stream, &args);
        HR_RUN_FLAT(stream, run_round, &args, n);
    } else {
        select_in_rounds(stream, &args);
    }
    int32_t n_accepted = (int32_t)HR_NAME(hr_offsets)(stream, args.first_track, n);
    HR_RUN_FLAT(stream, keep_track, &args, n);
    frame->args.tracks.n += n_accepted;
}

/* The stage "tracks". Reads the fits; takes them by rising chi2, and accepts each that shares few enough clusters with
 * those accepted before it. After the last pass, extension.c completes short tracks.
 * A fit's status depends only on the better fits that share a cluster with it, and never changes once it is known.
 * So threads may settle the fits in any order, round after round, and reach the result of the serial loop. */
#include "its/kernels/serial_selection.h"

enum { UNDECIDED = -2, REJECTED = -1 }; /* else accepted: the number of clusters that better tracks have too */
enum { NO_CLAIM = -1 };

HR_INLINE void clear_claims(const hr_its_args *args, int32_t fit)
{
    if (fit == 0)
        *args->selection.progress = (struct hr_its_progress){args->tracks.n, 0};
    args->selection.status[fit] = args->fits.chi2[fit] >= 0 ? UNDECIDED : REJECTED;
    for (int32_t k = 0, length = args->pass.length; k < length; k++) {
        int32_t slot = args->fits.slots[(int64_t)fit * length + k];
        hr_atomic_write(&args->selection.first_claim[slot], NO_CLAIM);
        if (args->taken[slot] != HR_ITS_FREE) /* only given fits can be on an earlier pass's clusters */
            args->selection.status[fit] = REJECTED;
    }
}

HR_INLINE void claim_clusters(const hr_its_args *args, int32_t fit)
{
    for (int32_t k = 0, length = args->pass.length; args->selection.status[fit] == UNDECIDED && k < length; k++) {
        int64_t at = (int64_t)fit * length + k;
        args->selection.next_claim[at] = __atomic_exchange_n(&args->selection.first_claim[args->fits.slots[at]],
                                                             fit << HR_ITS_LAYER_BITS | k, __ATOMIC_RELAXED);
    }
}

/* Between fits of equal chi2. Their clusters decide, since their order depends on how the frame was sliced. */
HR_INLINE bool hr_its_comes_first(const hr_its_args *args, int64_t a, int64_t b)
{
    for (int32_t k = 0, length = args->pass.length; k < length; k++)
        if (args->fits.slots[a * length + k] != args->fits.slots[b * length + k])
            return args->fits.slots[a * length + k] < args->fits.slots[b * length + k];
    return a < b;
}

HR_INLINE int32_t decide(const hr_its_args *args, int32_t fit)
{
    const hr_its_settings *settings = &args->constants.settings;
    int32_t length = args->pass.length, n_shared = 0, n_counted = 0;
    const int32_t *slots = args->fits.slots + (int64_t)fit * length;
    for (int32_t k = settings->share_first_cluster; k < length; k++)
        n_counted += hr_atomic_read(&args->taken[slots[k]]) != HR_ITS_FREE;
    if (n_counted > settings->cluster_sharing)
        return REJECTED;

    float chi2 = args->fits.chi2[fit];
    n_counted = 0;
    for (int32_t k = 0; k < length; k++) {
        bool is_shared = false, is_excused = false;
        for (int32_t claim = args->selection.first_claim[slots[k]]; claim != NO_CLAIM;) {
            int32_t other = claim >> HR_ITS_LAYER_BITS, place = claim & (HR_ITS_MAX_LAYERS - 1);
            claim = args->selection.next_claim[(int64_t)other * length + place];
            float other_chi2 = args->fits.chi2[other];
            bool is_better = other_chi2 < chi2;
            if ((other_chi2 == chi2) & (other != fit))
                is_better = hr_its_comes_first(args, other, fit);
            int32_t status = hr_atomic_read(&args->selection.status[other]);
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
        hr_atomic_write(&args->taken[slots[k]], args->pass.number);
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

HR_INLINE bool hr_its_becomes_track(const hr_its_args *args, int32_t fit, int32_t status)
{
    return status >= 0 && (args->constants.settings.delta_rof == 0 || is_within_two_rofs(args, fit));
}

HR_INLINE void hr_its_keep_track(const hr_its_args *args, int32_t fit, int32_t status, int32_t track)
{
    hr_its_copy_fit(args, fit, track);
    args->tracks.origins[track] =
        (struct hr_its_origin){args->selection.n_earlier_fits + (uint32_t)fit, (uint8_t)args->pass.iteration,
                               (uint8_t)args->pass.length, (uint8_t)status};
}

HR_INLINE void run_round(const hr_its_args *args, int32_t fit)
{
    enum { TRIES = HR_LANES > 1 ? 1 : 4 }; /* a GPU's threads run side by side, so waiting a little pays */
    const hr_its_selection *selection = &args->selection;
    int32_t status = selection->status[fit];
    if (status != UNDECIDED)
        return;
    for (int attempt = 0; attempt < TRIES && status == UNDECIDED; attempt++) {
        status = decide(args, fit);
        hr_atomic_write(&selection->status[fit], status);
    }
    if (status == UNDECIDED && hr_atomic_read(&selection->progress->last_open_round) != selection->round)
        hr_atomic_write(&selection->progress->last_open_round, selection->round);
    if (hr_its_becomes_track(args, fit, status))
        hr_its_keep_track(args, fit, status, hr_atomic_add(&selection->progress->n_tracks, 1));
}

static void select_in_rounds(hr_stream *stream, hr_its_args *args)
{
    hr_its_selection *selection = &args->selection;
    selection->next_claim = HR_TAKE(stream, int32_t, (size_t)args->fits.n *(size_t)args->pass.length);
    HR_RUN_FLAT(stream, clear_claims, args, args->fits.n);
    HR_RUN_FLAT(stream, claim_clusters, args, args->fits.n);
    struct hr_its_progress progress = {0};
    for (selection->round = 1; progress.last_open_round == selection->round - 1; selection->round++) {
        HR_RUN_FLAT(stream, run_round, args, args->fits.n);
        hr_download(stream, &progress, selection->progress, sizeof progress);
    }
    args->tracks.n = hr_max(args->tracks.n, progress.n_tracks); /* a failure downloads zeros */
}

void HR_NAME(hr_its_select_tracks)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    if (args->fits.n == 0)
        return;
    args->selection.status = HR_TAKE(stream, int32_t, args->fits.n);
    if (!hr_its_select_serially(stream, args))
        select_in_rounds(stream, args);
    args->selection.n_earlier_fits += (uint32_t)args->fits.n;
}

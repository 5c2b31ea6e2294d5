/* The stage "tracks" as the serial loop itself, which is quicker for a lone thread. A rejected fit has the status -1.
 */
#ifndef HR_ITS_SERIAL_SELECTION_H
#define HR_ITS_SERIAL_SELECTION_H

#include "its/frame.h"
#include "offload/buckets.h"

/* These are on the stage's page. */
HR_INLINE bool hr_its_comes_first(const hr_its_args *args, int64_t a, int64_t b);
HR_INLINE bool hr_its_becomes_track(const hr_its_args *args, int32_t fit, int32_t status);
HR_INLINE void hr_its_keep_track(const hr_its_args *args, int32_t fit, int32_t status, int32_t track);

/* `order` is by rising chi2, then by first cluster. */
static inline void hr_its_decide_in_order(const hr_its_args *args, int32_t *order, int32_t n)
{
    const float *chi2 = args->fits.chi2;
    for (int32_t i = 1; i < n; i++)
        for (int32_t k = i, fit = order[i];
             k > 0 && chi2[order[k - 1]] == chi2[fit] && hr_its_comes_first(args, fit, order[k - 1]); k--)
            order[k] = order[k - 1], order[k - 1] = fit;
    for (int32_t i = 0, length = args->pass.length; i < n; i++) {
        const int32_t *slots = args->fits.slots + (int64_t)order[i] * length;
        bool is_free = true;
        hr_prefetch(args->fits.slots + (int64_t)order[hr_min(i + 8, n - 1)] * length);
        for (int32_t k = 0; k < length; k++)
            is_free &= args->taken[slots[k]] == HR_ITS_FREE;
        for (int32_t k = 0; is_free && k < length; k++)
            args->taken[slots[k]] = args->pass.number;
        args->selection.status[order[i]] = is_free ? 0 : -1;
    }
}

/* Returns false, with nothing done, where the rounds are needed. */
static inline bool hr_its_select_serially(hr_stream *stream, hr_its_args *args)
{
    const hr_its_settings *settings = &args->constants.settings;
    if (HR_DEVICE || stream->threads > 1 || settings->cluster_sharing || settings->share_first_cluster)
        return false;
    const hr_its_candidates *fits = &args->fits;
    int32_t n = fits->n, *bucket = HR_TAKE(stream, int32_t, n);
    uint64_t *key = HR_TAKE(stream, uint64_t, n);
    hr_lists sorted = {HR_TAKE(stream, int32_t, n + 1), HR_TAKE(stream, int32_t, n)};
    for (int32_t fit = 0; fit < n && !hr_stream_status(stream); fit++) {
        float chi2 = fits->chi2[fit] + 0, share = 1 - 10 / (10 + hr_abs(chi2)); /* spreads the usual chi2 from 0 to 1 */
        bucket[fit] = chi2 >= 0 ? hr_min((int32_t)(share * (float)n), n - 1) : -1;
        key[fit] = (uint64_t)hr_float_key(chi2) << 32 | (uint32_t)fits->slots[(int64_t)fit * args->pass.length];
        args->selection.status[fit] = -1;
    }
    hr_its_decide_in_order(args, sorted.values, HR_NAME(hr_sort_into_buckets)(stream, bucket, key, n, n, sorted));
    for (int32_t fit = 0; fit < n && !hr_stream_status(stream); fit++)
        if (hr_its_becomes_track(args, fit, args->selection.status[fit]))
            hr_its_keep_track(args, fit, 0, args->tracks.n++);
    return true;
}

#endif

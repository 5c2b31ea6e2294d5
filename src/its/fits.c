/* The stage "fits". Reads the roads; writes, for those that are good enough to be seeds, the states at both ends from a
 * Kalman fit outwards, inwards, and perhaps outwards again. */
#include "its/kernels/prefetch.h"
#include "its/transport.h"

HR_INLINE float max_chi2(const hr_its_args *args)
{
    return args->iteration.max_chi2_ndf * (float)(2 * args->pass.length - 5);
}

HR_INLINE bool is_seed(const hr_its_args *args, int64_t road)
{
    const hr_its_candidates *roads = &args->roads;
    return roads->chi2[road] >= 0 && roads->chi2[road] <= max_chi2(args) &&
           roads->states[road * HR_ITS_SEED_FLOATS + HR_ITS_AT_PARAMETERS + HR_QPT] <= 1000;
}

HR_INLINE void test_seed(const hr_its_args *args, int32_t road) { args->is_seed[road] = is_seed(args, road); }

/* From the end clusters, and the one whose layer is nearest to half-way between theirs. */
HR_INLINE void reseed(const hr_its_args *args, hr_ints first, hr_its_track *track)
{
    const float *radius = args->constants.layers.radius;
    hr_ints inner = hr_gather(args->roads.slots, first), middle = inner;
    hr_ints outer = hr_gather(args->roads.slots, first + (args->pass.length - 1));
    hr_floats half_way = 0.5f * (hr_look_up_16(radius, hr_its_layers_of(&args->index, inner)) +
                                 hr_look_up_16(radius, hr_its_layers_of(&args->index, outer)));
    hr_floats least = hr_floats_of(FLT_MAX);
    for (int32_t k = 1; k < args->pass.length - 1; k++) {
        hr_ints slot = hr_gather(args->roads.slots, first + k);
        hr_floats distance = hr_abs(hr_look_up_16(radius, hr_its_layers_of(&args->index, slot)) - half_way);
        middle = hr_select(distance < least, slot, middle);
        least = hr_min(distance, least);
    }
    hr_its_hit a = hr_its_load_hit(args->index.hits, outer), b = hr_its_load_hit(args->index.hits, middle);
    hr_its_hit c = hr_its_load_hit(args->index.hits, inner);
    hr_its_seed(track, &a, &b, &c, args->constants.bend);
    track->p[HR_SNP] = -track->p[HR_SNP], track->p[HR_QPT] = -track->p[HR_QPT];
    hr_its_assume_momentum(args, track);
}

/* O2 starts from variances 1e10 times those that a stiff track ends with, which is hard on single precision.
 * Shrinking them and their limits alike keeps the limits' effect, and the prior still weighs nothing. */
HR_INLINE void reset_covariance(hr_its_track *track, int32_t prior)
{
    hr_reals q2 = track->p[HR_QPT] * track->p[HR_QPT], one = hr_reals_of(1);
    hr_reals shrink = hr_min((prior == HR_ITS_NARROW_PRIOR ? 0.01f : 0.1f) * (q2 + 1), one);
    HR_EACH (i, HR_TRIANGLE(HR_ITS_ORDER))
        track->c[i] = hr_reals_of(0);
    HR_EACH (i, HR_ITS_ORDER)
        HR_COV(track, i, i) = shrink * hr_its_max_variance(i);
    if (prior == HR_ITS_SCALED_PRIOR)
        HR_COV(track, HR_QPT, HR_QPT) = 1e4f * shrink * hr_min(q2, one);
    track->ceiling = prior == HR_ITS_NARROW_PRIOR ? one : shrink;
    track->chi2 = hr_reals_of(0);
}

/* The track starts on the plane of its first cluster, and ends on that of its last. */
HR_INLINE void filter(const hr_its_args *args, hr_ints first, bool outwards, hr_its_track *track)
{
    const hr_its_constants *constants = &args->constants;
    const hr_its_settings *settings = &constants->settings;
    hr_its_rules rules = hr_its_track_rules(constants);
    rules.linearised = settings->linearise;
    rules.shifts_reference = settings->linearise && settings->shift_ref_to_cluster;
    rules.follows_o2 = settings->linearise && settings->linearise_as_o2;
    rules.has_exact_jacobian |= settings->linearise;
    if (settings->linearise)
        rules.max_step = rules.follows_o2 ? HR_ITS_MAX_STEP : FLT_MAX;
    bool uses_map = settings->material == HR_ITS_MAP;
    float gain = outwards && (uses_map || settings->mend_material) ? -1 : 1;

    reset_covariance(track, settings->prior);
    hr_ints from = {0};
    for (int32_t k = 0, length = args->pass.length; k < length && hr_any(track->ok); k++) {
        hr_ints slot = hr_gather(args->roads.slots, first + (outwards ? k : length - 1 - k));
        hr_ints to = k ? hr_its_next_layers(args, from, outwards ? 1 : -1, slot) : hr_its_layers_of(&args->index, slot);
        hr_its_hit hit = hr_its_load_hit(args->index.hits, slot);
        if (k > 0)
            hr_its_move_to(track, &hit, from, to, gain, constants, uses_map, &rules);
        if (!uses_map && !settings->mend_material)
            hr_its_cross_own_layer(track, to, gain, &constants->layers, &rules);
        hr_reals chi2 = hr_its_update(track, &hit, &rules);
        track->ok &= (chi2 >= 0) & (chi2 <= (k < 3 ? FLT_MAX : settings->max_chi2));
        track->chi2 += chi2;
        /* The inner state lies before its layer, as seen from the vertex; the inward pass starts before the last. */
        if (!uses_map && settings->mend_material && (k < length - 1 || !outwards))
            hr_its_cross_own_layer(track, to, gain, &constants->layers, &rules);
        from = to;
    }
    hr_reals size = {0};
    HR_EACH (i, HR_ITS_ORDER) {
        track->p[i] += track->offset[i], track->offset[i] = hr_reals_of(0);
        size += hr_abs(track->p[i]);
    }
    HR_EACH (i, HR_TRIANGLE(HR_ITS_ORDER))
        size += hr_abs(track->c[i]);
    track->ok &= (track->chi2 < max_chi2(args)) & (size < 1e15f); /* no NaN may reach the outputs */
}

HR_INLINE void fit_block(const hr_its_args *args, int32_t block)
{
    int32_t length = args->pass.length;
    const int32_t *seeds = args->fits.from;
    hr_ints fit = hr_block_items(block, args->fits.n), road = seeds ? hr_load_block(seeds, block, args->fits.n) : fit;
    hr_ints first = road * length;
    for (int64_t i = fit[0]; i <= fit[HR_LANES - 1]; i++)
        for (int32_t k = 0; k < length; k++)
            args->fits.slots[i * length + k] = args->roads.slots[(seeds ? seeds[i] : i) * length + k];
    if (!seeds && !is_seed(args, block)) {
        args->fits.chi2[block] = -1;
        return;
    }
    hr_its_track track;
    if (length < args->constants.settings.reseed_if_shorter)
        reseed(args, first, &track);
    else
        hr_its_load_track(&track, args->roads.states, HR_ITS_SEED_FLOATS, road, HR_ITS_SEED_FLOATS);
    hr_its_prefetch_hits(args, seeds, args->fits.n, length, block);
    hr_reals chi2 = {0};
    for (int32_t turn = 0; turn < 2 + args->constants.settings.repeat_refit_out; turn++) {
        bool outwards = turn != 1;
        filter(args, first, outwards, &track);
        hr_its_store_track(&track, args->fits.states + (outwards ? HR_ITS_STATE_FLOATS : 0), HR_ITS_FIT_FLOATS, fit,
                           HR_ITS_STATE_FLOATS);
        if (!outwards) {
            hr_reals q = hr_abs(track.p[HR_QPT]);
            track.ok &= (q < 50) & (q * args->iteration.min_pt[length] <= 1);
            chi2 = track.chi2;
        }
    }
    hr_store(args->fits.chi2 + (int64_t)block * HR_LANES, hr_narrow(hr_select(track.ok, chi2, hr_reals_of(-1))));
}

void HR_NAME(hr_its_fit_roads)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_its_args *args = &frame->args;
    if (args->roads.n == 0)
        return;
    /* Most roads are seeds, and listing those takes a GPU longer than some idle threads do. But a slice that may be
     * pooled (see kernels/slices.c) is short of memory. */
    int32_t n = args->roads.n, *seeds = NULL;
    if (n > HR_FEW_ITEMS || args->graph.crosses_rofs || args->graph.rofs.end - args->graph.rofs.begin < 2) {
        seeds = HR_TAKE(stream, int32_t, n), args->is_seed = HR_TAKE(stream, int32_t, n + 1);
        HR_RUN_FLAT(stream, test_seed, args, n);
        n = hr_its_limit_candidates(frame, HR_NAME(hr_pick)(stream, args->is_seed, n, seeds));
    }
    args->fits = hr_its_open_candidates(stream, &stream->work, n, args->pass.length, HR_ITS_FIT_FLOATS);
    args->fits.from = seeds;
    HR_RUN_FLAT_BY(stream, fit_block, args, hr_lane_blocks(n), 4);
}

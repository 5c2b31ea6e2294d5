/* The last step of the stage "tracks". A track is short if its particle scattered out of a tracklet's window, or if its
 * vertex was not found. So each short track is followed outwards and inwards with the Kalman filter, over the free
 * clusters. If that gives it one on every layer, and chance is unlikely to have done so, it is fitted again. */
#include "its/kernels/bins.h"
#include "its/transport.h"

#define MOST_CHANCE 0.03f   /* that unrelated clusters would fit as well as those added */
#define MOST_IN_WINDOW 2.0f /* clusters that a window may be expected to hold, which bounds the search */
#define MAX_CHI2_NDF 25.0f

typedef struct {
    hr_its_args frame;
    int32_t *is_short;             /* by track */
    int32_t n_short, *short_track; /* by short track, like the next three */
    int32_t *slots, *is_complete;  /* a slot for each layer */
    float *seeds;
} extension_args;

HR_INLINE const int32_t *slots_of(const hr_its_args *args, int32_t track)
{
    return args->tracks.slots + (int64_t)track * args->constants.layers.n;
}

HR_INLINE hr_its_range layers_of(const hr_its_args *args, int32_t track)
{
    const int32_t *slots = slots_of(args, track), *place = args->index.place;
    return (hr_its_range){hr_its_layer_of(place[slots[0]]),
                          hr_its_layer_of(place[slots[args->tracks.origins[track].length - 1]]) + 1};
}

/* A track that skips a layer cannot be completed at its ends. */
HR_INLINE void test_short(const extension_args *args, int32_t track)
{
    int32_t length = args->frame.tracks.origins[track].length;
    hr_its_range layers = length < args->frame.constants.layers.n ? layers_of(&args->frame, track) : (hr_its_range){0};
    args->is_short[track] = layers.end - layers.begin == length;
}

HR_INLINE void copy_slots(const extension_args *args, int32_t i)
{
    int32_t track = args->short_track[i], n_layers = args->frame.constants.layers.n;
    hr_its_range layers = layers_of(&args->frame, track);
    for (int32_t layer = 0; layer < n_layers; layer++)
        args->slots[(int64_t)i * n_layers + layer] =
            layer >= layers.begin && layer < layers.end ? slots_of(&args->frame, track)[layer - layers.begin] : -1;
}

/* Where a track is expected on a layer: at `x` and `y` in a frame that faces that place, with the slopes dy/dx, dz/dx.
 */
typedef struct {
    float cosine, sine, x, y, z, slope_y, slope_z, var_y, var_z, phi;
} prediction;

/* Returns the free cluster with the least chi2, or -1, and multiplies `chance` by how many might fit as well. */
HR_INLINE int32_t find_cluster(const hr_its_args *args, int32_t rof, int32_t layer, prediction at, float *chance)
{
    const hr_its_index *index = &args->index;
    const hr_its_table *table = &index->tables[rof * args->constants.layers.n + layer];
    float density = (float)table->n_phi * table->z_scale / (HR_ITS_TWO_PI * at.x); /* a bin has about one cluster */
    float for_each_chi2 = (float)HR_PI * hr_sqrt(at.var_y * at.var_z) * density;
    float least = hr_min(args->constants.settings.max_chi2, MOST_IN_WINDOW / for_each_chi2);
    float depth = hr_min(0.2f * at.x, 1.0f); /* cm: the sensors are not on a cylinder */
    float dy = hr_sqrt(least * at.var_y) + depth * hr_abs(at.slope_y) + hr_abs(table->beam.x) + hr_abs(table->beam.y);
    float dz = hr_sqrt(least * at.var_z) + depth * hr_abs(at.slope_z);
    if (!table->n_z || !(dy + dz + hr_abs(at.z) + hr_abs(at.phi) < 1e4f))
        return -1;
    hr_floats n_z = hr_floats_of((float)table->n_z), scale = hr_floats_of(table->z_scale);
    hr_its_arcs arcs = hr_its_arcs_of(table, at.phi, hr_min(dy / at.x + 1e-3f, (float)HR_PI));
    int32_t best = -1, last_row = hr_its_z_bins(hr_floats_of(at.z + dz), n_z, scale)[0];
    for (int32_t row = hr_its_z_bins(hr_floats_of(at.z - dz), n_z, scale)[0]; row <= last_row; row++)
        for (int part = 0; part < 2; part++) {
            const int32_t *first = index->first_slot + table->first_bin + (int64_t)row * table->n_phi;
            hr_its_range bins = part ? arcs.second : arcs.first;
            for (int32_t slot = first[bins.begin]; slot < first[bins.end]; slot++) {
                if (args->taken[slot] != HR_ITS_FREE)
                    continue;
                const float *hit = index->hits + (int64_t)slot * HR_ITS_HIT_FLOATS; /* in the order of hr_its_hit */
                float cosine = hit[1] * at.cosine + hit[2] * at.sine, sine = hit[2] * at.cosine - hit[1] * at.sine;
                float further = hit[0] * cosine - hit[3] * sine - at.x;
                float miss_y = hit[0] * sine + hit[3] * cosine - at.y - further * at.slope_y;
                float miss_z = hit[4] - at.z - further * at.slope_z;
                float chi2 = miss_y * miss_y / (at.var_y + hit[5]) + miss_z * miss_z / (at.var_z + hit[7]);
                if (chi2 < least)
                    least = chi2, best = slot;
            }
        }
    *chance *= hr_max(least, 1.0f) * for_each_chi2;
    return best;
}

/* The track at the radius of layer `to`, in a frame that turns as that of a track from the beam would. */
HR_INLINE hr_its_track predict(const hr_its_args *args, hr_its_track track, hr_ints from, hr_ints to, float gain,
                               const hr_its_rules *rules)
{
    hr_reals x = track.x * track.cos_alpha - track.p[HR_Y] * track.sin_alpha;
    hr_reals y = track.x * track.sin_alpha + track.p[HR_Y] * track.cos_alpha, r = hr_sqrt(x * x + y * y);
    hr_its_hit plane = {.x = hr_its_by_layer(args->constants.layers.radius, to)};
    hr_reals sine = 0.5f * rules->bend * track.p[HR_QPT] * (plane.x - r), cosine = hr_its_cosine(sine);
    plane.cos_alpha = (x * cosine - y * sine) / r, plane.sin_alpha = (x * sine + y * cosine) / r;
    hr_its_move_to(&track, &plane, from, to, gain, &args->constants, args->constants.settings.material == HR_ITS_MAP,
                   rules);
    return track;
}

/* Takes each lane's track from its layer `from` to the innermost or the outermost. A lane that finds no cluster on the
 * way gets a chance of 1. The seeds are written on the way in. */
HR_INLINE void follow(const extension_args *all, hr_ints item, hr_ints from, int32_t step, hr_floats *chance)
{
    const hr_its_args *args = &all->frame;
    const hr_its_layers *layers = &args->constants.layers;
    const hr_its_rules rules = hr_its_single_step(&args->constants);
    bool uses_map = args->constants.settings.material == HR_ITS_MAP;
    float gain = (float)-step;
    hr_ints slot = hr_gather(all->slots, item * layers->n + from),
            rof = hr_gather(args->index.place, slot) >> HR_ITS_LAYER_BITS;
    hr_mask goes_on = *chance < FLT_MAX;
    hr_its_track track;
    hr_its_load_track(&track, args->tracks.states + (step > 0 ? HR_ITS_STATE_FLOATS : 0), HR_ITS_FIT_FLOATS,
                      hr_gather(all->short_track, item), HR_ITS_STATE_FLOATS);
    for (;;) {
        float seeds[HR_LANES][HR_ITS_SEED_FLOATS] __attribute__((aligned(16)));
        hr_its_store_track(&track, seeds[0], HR_ITS_SEED_FLOATS, hr_count_from(0), HR_ITS_SEED_FLOATS);
        HR_FOR_CHOSEN (lane, 0, goes_on & (from == 0))
            __builtin_memcpy(all->seeds + (int64_t)item[lane] * HR_ITS_SEED_FLOATS, seeds[lane], sizeof seeds[0]);
        goes_on &= from != (step > 0 ? layers->n - 1 : 0);
        if (!hr_any(goes_on))
            return;
        hr_ints to = from + (step & goes_on);
        track.ok &= hr_widen_mask(goes_on);
        if (step > 0 && !uses_map) /* the outer state lies before its layer, and the inner one beyond it */
            hr_its_cross_own_layer(&track, from, gain, layers, &rules);
        hr_its_track at = predict(args, track, from, to, gain, &rules);
        hr_reals cosine = hr_its_cosine(at.p[HR_SNP]);
        hr_reals phi =
            hr_atan2(-at.x * at.sin_alpha - at.p[HR_Y] * at.cos_alpha, at.p[HR_Y] * at.sin_alpha - at.x * at.cos_alpha);
        hr_mask found = {0};
        HR_FOR_CHOSEN (lane, 0, goes_on & hr_narrow_mask(at.ok)) {
            prediction own = {(float)at.cos_alpha[lane],
                              (float)at.sin_alpha[lane],
                              (float)at.x[lane],
                              (float)at.p[HR_Y][lane],
                              (float)at.p[HR_Z][lane],
                              (float)(at.p[HR_SNP][lane] / cosine[lane]),
                              (float)(at.p[HR_TGL][lane] / cosine[lane]),
                              (float)at.c[0][lane],
                              (float)at.c[2][lane],
                              (float)phi[lane] + (float)HR_PI};
            float own_chance = (*chance)[lane];
            int32_t best = find_cluster(args, rof[lane], to[lane], own, &own_chance);
            all->slots[(int64_t)item[lane] * layers->n + to[lane]] = best;
            slot[lane] = best < 0 ? slot[lane] : best, found[lane] = -(best >= 0), (*chance)[lane] = own_chance;
        }
        hr_its_hit hit = hr_its_load_hit(args->index.hits, slot);
        track.ok &= hr_widen_mask(found);
        hr_its_move_to(&track, &hit, from, to, gain, &args->constants, uses_map, &rules);
        hr_its_update(&track, &hit, &rules);
        if (step < 0 && !uses_map)
            hr_its_cross_own_layer(&track, to, gain, layers, &rules);
        hr_mask is_good = hr_narrow_mask(track.ok & (hr_abs(track.p[HR_QPT]) < 50));
        *chance = hr_select(goes_on & ~is_good, hr_floats_of(FLT_MAX), *chance);
        goes_on &= is_good, from = to;
    }
}

HR_INLINE void extend_block(const extension_args *args, int32_t block)
{
    hr_ints item = hr_block_items(block, args->n_short), first = {0}, last = {0};
    HR_FOR_CHOSEN (lane, 0, hr_ints_of(-1)) {
        hr_its_range layers = layers_of(&args->frame, args->short_track[item[lane]]);
        first[lane] = layers.begin, last[lane] = layers.end - 1;
    }
    hr_floats chance = hr_floats_of(1);
    HR_PRAGMA(GCC unroll 1)
    for (int32_t step = 1; step >= -1; step -= 2)
        follow(args, item, step > 0 ? last : first, step, &chance);
    hr_store(args->is_complete + (int64_t)block * HR_LANES, (chance < MOST_CHANCE) & 1);
}

/* Each free cluster counts the completed tracks that want it. */
HR_INLINE void claim_clusters(const extension_args *args, int32_t i)
{
    for (int32_t k = 0, n = args->frame.constants.layers.n; args->is_complete[i] && k < n; k++)
        hr_atomic_add(&args->frame.selection.first_claim[args->slots[(int64_t)i * n + k]], 1);
}

HR_INLINE void drop_contested(const extension_args *args, int32_t i)
{
    for (int32_t k = 0, n = args->frame.constants.layers.n; args->is_complete[i] && k < n; k++) {
        int32_t slot = args->slots[(int64_t)i * n + k];
        args->is_complete[i] = args->frame.taken[slot] != HR_ITS_FREE || args->frame.selection.first_claim[slot] == 1;
    }
}

/* A road is `from` its short track. */
HR_INLINE void make_road(const extension_args *args, int32_t road)
{
    const hr_its_candidates *roads = &args->frame.roads;
    int64_t i = roads->from[road], n = args->frame.constants.layers.n;
    roads->chi2[road] = 0;
    for (int32_t k = 0; k < n; k++)
        roads->slots[road * n + k] = args->slots[i * n + k];
    for (int32_t k = 0; k < HR_ITS_SEED_FLOATS; k++)
        roads->states[(int64_t)road * HR_ITS_SEED_FLOATS + k] = args->seeds[i * HR_ITS_SEED_FLOATS + k];
}

/* Every road is a seed, so each has the fit of its own number. */
HR_INLINE void replace_track(const extension_args *args, int32_t fit)
{
    const hr_its_args *frame = &args->frame;
    if (frame->fits.chi2[fit] < 0)
        return;
    int32_t track = args->short_track[frame->roads.from[fit]];
    hr_its_copy_fit(frame, fit, track);
    frame->tracks.origins[track].length = (uint8_t)frame->pass.length;
}

void HR_NAME(hr_its_extend_tracks)(hr_its_frame *frame)
{
    hr_stream *stream = frame->stream;
    hr_mark mark = hr_arena_mark(&stream->work);
    extension_args args = {.frame = frame->args};
    int32_t n_tracks = args.frame.tracks.n;
    size_t n_layers = (size_t)args.frame.constants.layers.n;
    args.is_short = HR_TAKE(stream, int32_t, n_tracks + 1), args.short_track = HR_TAKE(stream, int32_t, n_tracks);
    HR_RUN_FLAT(stream, test_short, &args, n_tracks);
    int32_t n = args.n_short = HR_NAME(hr_pick)(stream, args.is_short, n_tracks, args.short_track);
    args.slots = HR_TAKE(stream, int32_t, (size_t)n *n_layers);
    args.seeds = HR_TAKE(stream, float, (size_t)n *HR_ITS_SEED_FLOATS);
    args.is_complete = HR_TAKE(stream, int32_t, n + 1);
    HR_RUN_FLAT(stream, copy_slots, &args, n);
    HR_RUN_FLAT(stream, extend_block, &args, hr_lane_blocks(n));
    HR_NAME(hr_fill_ints)(stream, args.frame.selection.first_claim, args.frame.index.n, 0);
    HR_RUN_FLAT(stream, claim_clusters, &args, n);
    HR_RUN_FLAT(stream, drop_contested, &args, n);

    int32_t *completed = HR_TAKE(stream, int32_t, n),
            n_roads = HR_NAME(hr_pick)(stream, args.is_complete, n, completed);
    args.frame.roads = hr_its_open_candidates(stream, &stream->work, n_roads, (int32_t)n_layers, HR_ITS_SEED_FLOATS);
    args.frame.roads.from = completed;
    HR_RUN_FLAT(stream, make_road, &args, n_roads);

    hr_its_frame refit = *frame;
    refit.args.roads = args.frame.roads, refit.args.fits = (hr_its_candidates){0};
    refit.args.pass.length = (int32_t)n_layers, refit.args.constants.settings.max_candidates = INT32_MAX;
    refit.args.iteration = (hr_its_iteration){.max_chi2_ndf = MAX_CHI2_NDF};
    HR_NAME(hr_its_fit_roads)(&refit);
    args.frame = refit.args;
    HR_RUN_FLAT(stream, replace_track, &args, args.frame.fits.n);
    hr_arena_rewind(&stream->work, mark);
}

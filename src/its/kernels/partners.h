/* The lanes' bookkeeping in the search for tracklets: which inner clusters search together, and the partners found. */
#ifndef HR_ITS_PARTNERS_H
#define HR_ITS_PARTNERS_H

#include "its/kernels/bins.h"

/* The count keeps this many partners of each cluster, so that the fill seldom searches again. */
enum { HR_ITS_SAVED = 7 };

/* Clusters of one ROF and layer. */
typedef struct {
    hr_mask wanted;
    hr_floats r, z, phi, over_r;
    float mid_phi, phi_spread;
    float gap2, scattering2, resolution2, max_phi; /* for this pair of layers */
    hr_its_range vertices;
} hr_its_inner_clusters;

/* Where the line from a vertex leads; the tolerance is the square of that in z, or 0 if the vertex is not used. */
typedef struct {
    hr_floats slope, tolerance2;
} hr_its_window;

HR_INLINE float hr_its_float_of(int32_t bits) { return ((hr_floats)hr_ints_of(bits))[0]; }

/* A bit for each z bin from the lowest to the highest that a lane's window touches. */
HR_INLINE uint64_t hr_its_z_bins_of(const hr_its_table *table, const hr_its_inner_clusters *from, hr_its_window line,
                                    hr_floats nearest, hr_floats farthest)
{
    hr_mask is_open = line.tolerance2 > 0;
    bool any = hr_any(is_open);
    if (!any || table->n_z == 1)
        return any;
    hr_floats z1 = hr_fma(line.slope, nearest, from->z), z2 = hr_fma(line.slope, farthest, from->z);
    hr_floats margin = hr_sqrt(line.tolerance2) + 1e-3f;
    hr_floats n_z = hr_floats_of((float)table->n_z), scale = hr_floats_of(table->z_scale);
    int32_t low = hr_least(hr_its_z_bins(hr_min(z1, z2) - margin, n_z, scale), is_open);
    int32_t high = hr_greatest(hr_its_z_bins(hr_max(z1, z2) + margin, n_z, scale), is_open);
    return (UINT64_C(2) << high) - (UINT64_C(1) << low);
}

HR_INLINE hr_its_inner_clusters hr_its_load_inner_clusters(const hr_its_index *index, int32_t first_slot)
{
    hr_floats r = hr_load(index->r + first_slot);
    return (hr_its_inner_clusters){
        .r = r, .z = hr_load(index->z + first_slot), .phi = hr_load(index->phi + first_slot), .over_r = 1 / r};
}

/* Of the free lanes, those in the slice's sector. */
HR_INLINE hr_mask hr_its_in_slice(const hr_its_args *args, int32_t first_slot, hr_mask is_free)
{
    if (args->graph.sector.width >= HR_ITS_TURN)
        return is_free;
    hr_floats phi = hr_select(is_free, hr_load(args->index.phi + first_slot), hr_floats_of(0));
    return is_free & HR_ITS_IN_SECTOR(hr_to_ints(phi * HR_ITS_STEPS_PER_RADIAN), args->graph.sector);
}

/* Chooses waiting lanes that share a table and are near in phi. Returns their ROF and layer. */
HR_INLINE int32_t hr_its_choose_lanes(const hr_its_index *index, int32_t first_slot, hr_mask waiting,
                                      hr_its_inner_clusters *from)
{
    const float widest = 2.5f; /* radians */
    int32_t leader = first_slot + __builtin_ctz(hr_bits(waiting)), place = index->place[leader];
    from->wanted =
        waiting & (hr_load(index->place + first_slot) == place) & (hr_abs(from->phi - index->phi[leader]) < widest);
    float low = hr_its_float_of(hr_least((hr_ints)hr_abs(from->phi), from->wanted));
    float high = hr_its_float_of(hr_greatest((hr_ints)hr_abs(from->phi), from->wanted));
    from->mid_phi = 0.5f * (low + high), from->phi_spread = 0.5f * (high - low);
    return place;
}

/* Each lane's partners: written to `tracklets` from its place `first` on, or else only the latest are kept. */
typedef struct {
    hr_ints n, first, latest[HR_ITS_SAVED];
    hr_its_tracklet *tracklets;
    bool writes;
} hr_its_partners;

HR_INLINE void hr_its_add_partner(hr_its_partners *found, hr_mask pairs, int32_t slot)
{
    if (found->writes) {
        hr_ints place = found->first + found->n;
        for (uint32_t bits = hr_bits(pairs); bits; bits &= bits - 1)
            found->tracklets[place[HR_LANES > 1 ? __builtin_ctz(bits) : 0]].outer = slot;
    } else { /* with no branch, which could not be predicted */
        HR_UNROLL
        for (int k = HR_ITS_SAVED - 1; k > 0; k--)
            found->latest[k] = hr_select(pairs, found->latest[k - 1], found->latest[k]);
        found->latest[0] = hr_select(pairs, hr_ints_of(slot), found->latest[0]);
    }
    found->n -= pairs;
}

HR_INLINE void hr_its_save_partners(const hr_its_partners *found, int32_t *saved, int32_t block)
{
    HR_UNROLL
    for (int k = 0; k < HR_ITS_SAVED; k++)
        if (HR_LANES > 1 || k < found->n[0])
            hr_store(saved + ((int64_t)block * HR_ITS_SAVED + k) * HR_LANES, found->latest[k]);
}

/* Each lane's n tracklets from `first` on. If there are too many to have been saved, their `outer` is already written.
 */
HR_INLINE void hr_its_write_tracklets(const hr_its_args *args, const int32_t *saved, int32_t block, hr_ints first,
                                      hr_ints n)
{
    const hr_its_index *index = &args->index;
    for (uint32_t bits = hr_bits(n > 0); bits; bits &= bits - 1) {
        int32_t lane = HR_LANES > 1 ? __builtin_ctz(bits) : 0, a = args->graph.slots.begin + block * HR_LANES + lane;
        hr_its_tracklet *tracklets = args->graph.tracklets + first[lane];
        const int32_t *latest = saved + (int64_t)block * HR_LANES * HR_ITS_SAVED + lane;
        for (int32_t k = 0; k < n[lane]; k++) {
            int32_t b = n[lane] > HR_ITS_SAVED ? tracklets[k].outer : latest[(int64_t)(n[lane] - 1 - k) * HR_LANES];
            tracklets[k] = (hr_its_tracklet){a, b, (index->z[a] - index->z[b]) / (index->r[a] - index->r[b])};
        }
    }
}

#endif

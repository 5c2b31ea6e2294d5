/* The lanes' bookkeeping in the search for tracklets: which inner clusters search together, and the partners found. */
#ifndef HR_ITS_PARTNERS_H
#define HR_ITS_PARTNERS_H

#include "its/kernels/bins.h"

/* The count keeps this many partners of each cluster, so that the fill seldom searches again. */
enum { HR_ITS_SAVED = HR_LANES > 1 ? 7 : 12 };
/* Partners are tried this many at a time, with a bit for each. */
enum { HR_ITS_AT_ONCE = HR_LANES > 1 ? HR_LANES : 30 };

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
    if (!any || table->n_z <= (HR_LANES > 1 ? 3 : 1)) /* many lanes would touch them all anyway */
        return any ? (UINT64_C(1) << table->n_z) - 1 : 0;
    hr_floats z1 = hr_fma(line.slope, nearest, from->z), z2 = hr_fma(line.slope, farthest, from->z);
    hr_floats margin = hr_sqrt(line.tolerance2) + 1e-3f;
    hr_floats n_z = hr_floats_of((float)table->n_z), scale = hr_floats_of(table->z_scale);
    int32_t low = hr_least(hr_its_z_bins(hr_min(z1, z2) - margin, n_z, scale), is_open);
    int32_t high = hr_greatest(hr_its_z_bins(hr_max(z1, z2) + margin, n_z, scale), is_open);
    return (UINT64_C(2) << high) - (UINT64_C(1) << low);
}

HR_INLINE hr_its_inner_clusters hr_its_load_inner_clusters(const hr_its_free_clusters *free, int32_t first_rank)
{
    hr_floats r = hr_load(free->r + first_rank);
    return (hr_its_inner_clusters){
        .r = r, .z = hr_load(free->z + first_rank), .phi = hr_load(free->phi + first_rank), .over_r = 1 / r};
}

/* Of these lanes, those in the slice's sector. */
HR_INLINE hr_mask hr_its_in_slice(const hr_its_args *args, int32_t first_rank, hr_mask lanes)
{
    if (args->graph.sector.width >= HR_ITS_TURN)
        return lanes;
    hr_floats phi = hr_select(lanes, hr_load(args->graph.free.phi + first_rank), hr_floats_of(0));
    return lanes & HR_ITS_IN_SECTOR(hr_to_ints(phi * HR_ITS_STEPS_PER_RADIAN), args->graph.sector);
}

/* Chooses waiting lanes that share a table and are near in phi. Returns their ROF and layer. */
HR_INLINE int32_t hr_its_choose_lanes(const hr_its_free_clusters *free, int32_t first_rank, hr_mask waiting,
                                      hr_its_inner_clusters *from)
{
    const float widest = 2.5f; /* radians */
    int32_t leader = first_rank + __builtin_ctz(hr_bits(waiting)), place = free->place[leader];
    from->wanted =
        waiting & (hr_load(free->place + first_rank) == place) & (hr_abs(from->phi - free->phi[leader]) < widest);
    float low = hr_its_float_of(hr_least((hr_ints)hr_abs(from->phi), from->wanted));
    float high = hr_its_float_of(hr_greatest((hr_ints)hr_abs(from->phi), from->wanted));
    from->mid_phi = 0.5f * (low + high), from->phi_spread = 0.5f * (high - low);
    return place;
}

/* Each lane's partners. Those that have `room` are written to `ranks`, from the lane's place `first` on and `stride`
 * apart. A CPU that counts writes none, and keeps the latest in registers. */
typedef struct {
    hr_ints n, first, latest[HR_ITS_SAVED];
    int32_t *ranks, room;
    int64_t stride;
} hr_its_partners;

/* The saved partners of one block lie this far apart: a GPU's neighbouring threads should touch neighbouring places. */
HR_INLINE int64_t hr_its_saved_stride(const hr_its_graph *graph) { return HR_LANES > 1 ? HR_LANES : graph->free.n; }

HR_INLINE int32_t *hr_its_saved_of(const hr_its_graph *graph, int64_t block)
{
    return graph->tracklets.saved + block * (HR_LANES > 1 ? HR_LANES * HR_ITS_SAVED : 1);
}

HR_INLINE hr_its_partners hr_its_start_count(const hr_its_graph *graph, int32_t block)
{
    return (hr_its_partners){.ranks = hr_its_saved_of(graph, block),
                             .room = HR_LANES > 1 ? 0 : HR_ITS_SAVED,
                             .stride = hr_its_saved_stride(graph)};
}

/* A bit for each of n partners, at most HR_ITS_AT_ONCE, that is within the lane's window in phi. A CPU tries a whole
 * register of them, from the padding if need be, since it could not predict where the loop ends. */
HR_INLINE hr_ints hr_its_near_in_phi(const hr_its_inner_clusters *from, const float *phi, int32_t n, bool may_wrap)
{
    hr_ints near = {0};
    for (int32_t first = 0; first < n; first += HR_LANES) {
        hr_ints some = {0};
        HR_EACH (k, HR_LANES)
            some |= 1 << k & (may_wrap ? hr_its_within_phi(from->phi, phi[first + k], from->max_phi)
                                       : hr_abs(from->phi - phi[first + k]) < from->max_phi);
        near |= some << first;
    }
    return near & ((1 << n) - 1) & from->wanted;
}

/* The number of each lane's lowest bit, from its exponent as a float. Nonsense where there is none. */
HR_INLINE hr_ints hr_its_lowest_bit(hr_ints bits) { return ((hr_ints)hr_to_floats(bits & -bits) >> 23) - 127; }

/* from[k] for k below HR_ITS_AT_ONCE, in a padded array. On a CPU a lane with any other k gets some value too. */
HR_INLINE hr_floats hr_its_partner_values(const float *from, hr_ints k)
{
    return HR_LANES > 1 ? hr_permute(hr_load(from), k) : hr_gather(from, k);
}

HR_INLINE void hr_its_add_partner(hr_its_partners *found, hr_mask pairs, hr_ints rank)
{
    if (found->room) {
        HR_FOR_CHOSEN (lane, 0, pairs & (found->n < found->room))
            found->ranks[found->first[lane] + found->n[lane] * found->stride] = rank[lane];
    } else { /* with no branch, which could not be predicted */
        HR_UNROLL
        for (int k = HR_ITS_SAVED - 1; k > 0; k--)
            found->latest[k] = hr_select(pairs, found->latest[k - 1], found->latest[k]);
        found->latest[0] = hr_select(pairs, rank, found->latest[0]);
    }
    found->n -= pairs;
}

HR_INLINE void hr_its_end_count(const hr_its_partners *found)
{
    HR_EACH (k, HR_LANES > 1 ? HR_ITS_SAVED : 0)
        hr_store(found->ranks + k * found->stride, found->latest[k]);
}

HR_INLINE void hr_its_write_tracklet(const hr_its_graph *graph, int32_t tracklet, int32_t a, int32_t b)
{
    const hr_its_free_clusters *free = &graph->free;
    const hr_its_tracklets *tracklets = &graph->tracklets;
    tracklets->inner[tracklet] = hr_its_slot_of(graph, a), tracklets->outer[tracklet] = hr_its_slot_of(graph, b);
    tracklets->outer_rank[tracklet] = b;
    tracklets->slope[tracklet] = (free->z[a] - free->z[b]) / (free->r[a] - free->r[b]);
    if (tracklets->bend)
        tracklets->bend[tracklet] = hr_its_bend(free->r, free->phi, a, b);
}

/* Each lane's n tracklets from `first` on. If they are too many to have been saved, their outer_rank is already
 * written. */
HR_INLINE void hr_its_write_tracklets(const hr_its_graph *graph, int32_t block, hr_ints first, hr_ints n)
{
    int32_t rank = block * HR_LANES;
    hr_mask are_saved = n <= HR_ITS_SAVED;
    hr_ints last = first + n - 1;
    const int32_t *saved = hr_its_saved_of(graph, block);
    for (int32_t k = 0; hr_any(are_saved & (n > k)); k++)
        HR_FOR_CHOSEN (lane, 0, are_saved & (n > k))
            hr_its_write_tracklet(graph, HR_LANES > 1 ? last[lane] - k : first[lane] + k, rank + lane,
                                  saved[k * hr_its_saved_stride(graph) + lane]);
    HR_FOR_CHOSEN (lane, 0, ~are_saved)
        for (int32_t tracklet = first[lane]; tracklet <= last[lane]; tracklet++)
            hr_its_write_tracklet(graph, tracklet, rank + lane, graph->tracklets.outer_rank[tracklet]);
}

#endif

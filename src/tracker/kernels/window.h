/* The search of a layer's grid, with a window of its own for each lane. */
#ifndef HR_TRACKER_WINDOW_H
#define HR_TRACKER_WINDOW_H

#include "math/elementary.h"
#include "offload/columns.h"
#include "physics/kalman.h"
#include "tracker/batch.h"

/* As in lanes.h: gcc 12 takes the write to one lane of a gather for a read of all, and here it is sure of it. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

/* Records, a lane for each */

#define HR_LANES_OF_FLOATS(name) hr_floats name;
typedef struct {
    HR_TRACKER_GRID_MEMBERS(HR_LANES_OF_FLOATS)
    hr_mask is_disc;
} hr_surface;

HR_INLINE hr_surface hr_gather_surface(const hr_tracker_batch *batch, hr_ints surface, hr_mask is_disc)
{
    enum { N_GRID_MEMBERS = sizeof(hr_tracker_grid) / sizeof(float) };
    hr_floats members[N_GRID_MEMBERS];
    int k = 0;
    hr_surface made = {.is_disc = is_disc};
    hr_load_records(&batch->grids->position, N_GRID_MEMBERS, surface, N_GRID_MEMBERS, members);
#define HR_TAKE_MEMBER(name) made.name = members[k++];
    HR_TRACKER_GRID_MEMBERS(HR_TAKE_MEMBER)
    return made;
}

/* The same surface in every lane. */
HR_INLINE hr_surface hr_one_surface(const hr_tracker_batch *batch, int32_t surface, bool is_disc)
{
    hr_surface made = {.is_disc = hr_ints_of(-is_disc)};
#define HR_SPREAD_MEMBER(name) made.name = hr_floats_of(batch->grids[surface].name);
    HR_TRACKER_GRID_MEMBERS(HR_SPREAD_MEMBER)
    made.first_cell_bits = (hr_floats)hr_ints_of(((const hr_tracker_bits *)&batch->grids[surface].first_cell_bits)[0]);
    return made;
}

typedef struct {
    hr_vector at;
    hr_floats r, log_density;
} hr_points;

HR_INLINE hr_points hr_gather_points(const hr_tracker_batch *batch, hr_ints slot)
{
    hr_floats members[4];
    hr_load_records(&batch->points->x, 4, slot, 4, members);
    return (hr_points){
        {members[0], members[1], members[2]}, hr_sqrt(members[0] * members[0] + members[1] * members[1]), members[3]};
}

/* Within 0.03, which is enough for a likelihood: the bits of a float are nearly its logarithm. */
HR_INLINE hr_floats hr_rough_log(hr_floats x)
{
    return hr_to_floats((hr_ints)x & INT32_MAX) * (0.69314718f * 0x1p-23f) - 87.99f;
}

/* Its inverse, for |x| below 80. */
HR_INLINE hr_floats hr_rough_exp(hr_floats x) { return (hr_floats)hr_to_ints((x + 87.99f) * (0x1p23f / 0.69314718f)); }

/* Windows */

typedef struct {
    hr_floats phi, half_phi, min_reach, max_reach;
} hr_window;

/* Windows hold different numbers of hits, so the search lists those of all lanes, and hands them out as full vectors.
 * A run is a window's part of one sector. An item is slot * HR_LANES + lane. */
enum { HR_SEARCH_RUNS = 6 * HR_LANES, HR_SEARCH_ITEMS = 16 * HR_LANES };

typedef struct {
    hr_ints sectors_left, cell, width, n_bins, end_cell, n_cells;
    int32_t item, n_items;
#if HR_LANES > 1
    int32_t run, n_runs, n_listed; /* of that run's slots */
    int32_t run_cell[HR_SEARCH_RUNS], run_width_and_lane[HR_SEARCH_RUNS], items[HR_SEARCH_ITEMS];
#endif
} hr_search;

HR_INLINE hr_floats hr_clamp(hr_floats x, hr_floats least, hr_floats greatest)
{
    return hr_min(hr_max(x, least), greatest);
}

HR_INLINE hr_floats hr_log_density_at(const hr_tracker_batch *batch, int32_t index, const hr_surface *surface,
                                      hr_floats reach)
{
    hr_floats band =
        hr_clamp((reach - surface->min_reach) * surface->bands_per_cm, hr_floats_of(0), surface->n_bands - 1);
    return hr_look_up_16(batch->log_density + (int64_t)index * HR_TRACKER_DENSITY_BINS, hr_to_ints(band));
}

HR_INLINE void hr_open_search(hr_search *search, const hr_surface *surface, hr_window window, hr_mask is_active)
{
    hr_floats zero = hr_floats_of(0), n = surface->n_sectors, last_bin = surface->n_bins - 1;
    hr_floats middle = n + (window.phi + (float)HR_PI) * n * (float)(0.5 / HR_PI),
              half = window.half_phi * n * (float)(0.5 / HR_PI);
    hr_ints n_sectors = hr_to_ints(n), n_bins = hr_to_ints(surface->n_bins),
            first_cell = (hr_ints)surface->first_cell_bits;
    hr_ints first = hr_to_ints(hr_clamp(middle - half, zero, 2 * n - 1)),
            last = hr_to_ints(hr_clamp(middle + half, zero, 3 * n));
    hr_ints low = hr_to_ints(hr_clamp((window.min_reach - surface->min_reach) * surface->bins_per_cm, zero, last_bin));
    hr_ints high = hr_to_ints(hr_clamp((window.max_reach - surface->min_reach) * surface->bins_per_cm, zero, last_bin));
    search->sectors_left = hr_min(last - first + 1, n_sectors) & is_active & (high >= low);
    search->cell = first_cell + (first - (n_sectors & (first >= n_sectors))) * n_bins + low;
    search->width = high - low + 1;
    search->n_bins = n_bins;
    search->n_cells = n_sectors * n_bins;
    search->end_cell = first_cell + search->n_cells;
    search->item = search->n_items = 0;
#if HR_LANES > 1
    search->run = search->n_runs = search->n_listed = 0;
#endif
}

HR_INLINE void hr_to_next_sector(hr_search *search)
{
    search->sectors_left -= 1;
    search->cell += search->n_bins;
    search->cell -= search->n_cells & (search->cell >= search->end_cell);
}

/* Lists more items, perhaps none. False if the windows have no more. */
HR_INLINE bool hr_list_items(const hr_tracker_batch *batch, hr_search *search)
{
    const int32_t *cell_first = batch->cell_first;
#if HR_LANES == 1
    if (search->sectors_left[0] <= 0)
        return false;
    search->item = cell_first[search->cell[0]];
    search->n_items = cell_first[search->cell[0] + search->width[0]];
    hr_to_next_sector(search);
#else
    int32_t run = search->run, n_runs = search->n_runs, n_listed = search->n_listed, n = 0;
    if (run == n_runs) {
        for (run = n_runs = 0; n_runs <= HR_SEARCH_RUNS - HR_LANES && hr_any(search->sectors_left > 0);
             hr_to_next_sector(search)) {
            hr_compress(search->run_cell + n_runs, search->sectors_left > 0, search->cell);
            n_runs += hr_compress(search->run_width_and_lane + n_runs, search->sectors_left > 0,
                                  search->width * HR_LANES + hr_count_from(0));
        }
        if (n_runs == 0)
            return false;
    }
    while (run < n_runs && n <= HR_SEARCH_ITEMS - HR_LANES) {
        const int32_t *first = cell_first + search->run_cell[run];
        uint32_t packed = (uint32_t)search->run_width_and_lane[run];
        int32_t begin = first[0] + n_listed, count = first[packed / HR_LANES] - begin;
        hr_store(search->items + n, hr_count_from(0) * HR_LANES + (begin * HR_LANES + (int32_t)(packed % HR_LANES)));
        hr_prefetch(batch->points + begin);
        hr_prefetch(batch->points + begin + 256); /* the work moves on in phi, and so through the slots */
        hr_prefetch(first + 2 * 256);
        if (__builtin_expect(count > HR_LANES, false)) {
            n += HR_LANES;
            n_listed += HR_LANES;
            continue;
        }
        n += count;
        n_listed = 0;
        run++;
    }
    search->run = run;
    search->n_runs = n_runs;
    search->n_listed = n_listed;
    search->item = 0;
    search->n_items = n;
#endif
    return true;
}

/* A hit for each lane that `exists`, and the lane in whose window it is. */
typedef struct {
    hr_mask exists;
    hr_ints slot, lane;
} hr_found;

/* False when all windows are done. */
HR_INLINE bool hr_next_hits(const hr_tracker_batch *batch, hr_search *search, hr_found *found)
{
    while (search->item >= search->n_items)
        if (!hr_list_items(batch, search))
            return false;
    found->exists = hr_count_from(0) < search->n_items - search->item;
#if HR_LANES == 1
    hr_uints items = (hr_uints)hr_ints_of(search->item);
#else
    hr_uints items = (hr_uints)(hr_load(search->items + search->item) & found->exists);
#endif
    found->slot = (hr_ints)(items / HR_LANES);
    found->lane = (hr_ints)(items % HR_LANES);
    search->item += HR_LANES;
    return true;
}

/* For each hit that was found, the value of its window's lane. */
HR_INLINE hr_floats hr_for_hits(hr_found found, hr_floats values) { return hr_permute(values, found.lane); }
HR_INLINE hr_ints hr_ints_for_hits(hr_found found, hr_ints values)
{
    return (hr_ints)hr_for_hits(found, (hr_floats)values);
}

HR_INLINE hr_vector hr_vector_for_hits(hr_found found, hr_vector v)
{
    return (hr_vector){hr_for_hits(found, v.x), hr_for_hits(found, v.y), hr_for_hits(found, v.z)};
}

/* How a track meets a layer. */
typedef struct {
    hr_floats r, cos_radial, sin_radial; /* of the angle from the track's direction to the radius */
    hr_floats depth_per_path;            /* how fast it passes through the layer; never negative */
} hr_incidence;

HR_INLINE hr_incidence hr_incidence_at(const hr_helix_state *helix, hr_points point, hr_mask is_disc)
{
    hr_floats inverse = 1 / point.r, cosine = hr_ahead(helix, point.at.x, point.at.y) * inverse;
    return (hr_incidence){point.r, cosine, hr_leftward(helix, point.at.x, point.at.y) * inverse,
                          hr_max(hr_abs(hr_select(is_disc, helix->slope, cosine)), hr_floats_of(0.15f))};
}

HR_INLINE hr_incidence hr_incidence_of(const hr_helix_state *helix, hr_mask is_disc)
{
    return hr_incidence_at(helix, (hr_points){.at = helix->at, .r = hr_sqrt(hr_radius2(helix->at) + 1e-6f)}, is_disc);
}

/* A hit's variances along r-phi and the reach, as seen in the track's frame. */
HR_INLINE hr_uv_matrix hr_hit_noise(const hr_helix_state *helix, hr_incidence incidence, hr_mask is_disc,
                                    hr_floats var_u, hr_floats var_v)
{
    hr_floats around_u = incidence.cos_radial, around_v = helix->slope * incidence.sin_radial;
    hr_floats along_u = hr_select(is_disc, incidence.sin_radial, hr_floats_of(0));
    hr_floats along_v = hr_select(is_disc, -helix->slope * incidence.cos_radial, hr_floats_of(1));
    return (hr_uv_matrix){var_u * around_u * around_u + var_v * along_u * along_u,
                          var_u * around_u * around_v + var_v * along_u * along_v,
                          var_u * around_v * around_v + var_v * along_v * along_v};
}

/* The part of a layer where a hit can lie within `half_u` and `half_v` of a helix that is near it. */
HR_INLINE hr_window hr_search_window_around(const hr_helix_state *helix, const hr_surface *surface,
                                            hr_incidence incidence, hr_floats half_u, hr_floats half_v)
{
    hr_mask is_disc = surface->is_disc;
    hr_floats cosine = hr_abs(incidence.cos_radial), sine = hr_abs(incidence.sin_radial);
    hr_floats path_per_depth = 1 / incidence.depth_per_path, inverse_r = 1 / incidence.r;
    hr_floats to_middle =
        hr_select(is_disc, (surface->position - helix->at.z) * hr_copysign(path_per_depth, helix->slope),
                  (surface->position - incidence.r) * path_per_depth);
    hr_floats half_path = (surface->half_thickness + hr_select(is_disc, half_v, half_u * sine)) * path_per_depth;
    hr_floats reach =
        hr_select(is_disc, incidence.r + to_middle * incidence.cos_radial, helix->at.z + to_middle * helix->slope);
    hr_floats half_reach =
        hr_select(is_disc, half_path * cosine + half_u * sine, half_path * hr_abs(helix->slope) + half_v);
    return (hr_window){hr_atan2(helix->at.y, helix->at.x) - to_middle * incidence.sin_radial * inverse_r,
                       (half_path * sine + half_u * cosine) * inverse_r, reach - half_reach, reach + half_reach};
}

/* Lists the chosen lanes' seeds for the next launch. */
HR_INLINE void hr_pass_on_lanes(const hr_tracker_batch *batch, int counter, hr_mask chosen, hr_ints values)
{
    if (!hr_any(chosen))
        return;
    int32_t place = hr_reserve_places(batch, &batch->counters[counter], hr_count_lanes(chosen));
    HR_FOR_CHOSEN (lane, 0, chosen)
        batch->next_listed[place++] = values[lane];
}

#endif

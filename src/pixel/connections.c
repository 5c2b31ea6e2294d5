/* Connections: two doublets that share a hit, and whose three hits could be one track's. */
#include "pixel/cells.h"
#include "pixel/cuts.h"

/* The doublets by their outer slot, with the position of their inner hit. */
typedef struct {
    int32_t *first, *slot;
    float *r, *z;
    int32_t *place; /* by doublet; -1 for one that is left out. NULL unless connections are pruned */
} arrivals;

/* Only hits that a doublet may leave from get their arrivals. */
HR_INLINE arrivals group_arrivals(hr_team *team, const hr_binned_hits *hits, int32_t n_hits, hr_pairs doublets,
                                  const hr_pixel_config *config)
{
    uint64_t continuing_layers = config->continuing_layers;
    bool prunes = config->settings.prune_connections && config->settings.min_hits > 3;
    arrivals in = {HR_SCRATCH(team, int32_t, n_hits + 2), HR_SCRATCH(team, int32_t, doublets.n),
                   HR_SCRATCH(team, float, doublets.n), HR_SCRATCH(team, float, doublets.n),
                   prunes ? HR_SCRATCH(team, int32_t, doublets.n) : NULL};
    if (!hr_is_running(team))
        return in;
    int32_t *cursor = in.first + 1;
    hr_team_fill(team, in.first, n_hits + 1, 0);
    HR_FOR (team, d, doublets.n)
        if (continuing_layers >> hits->layer[doublets.at[d].item] & 1)
            hr_shared_add(team, &cursor[doublets.at[d].item], 1);
    int32_t n = hr_team_offsets(team, cursor, n_hits);
    HR_FOR (team, d, doublets.n) {
        hr_pair doublet = doublets.at[d];
        int32_t place = -1;
        if (continuing_layers >> hits->layer[doublet.item] & 1) {
            place = hr_shared_add(team, &cursor[doublet.item], 1);
            in.slot[place] = doublet.owner;
        }
        if (prunes)
            in.place[d] = place;
    }
    hr_barrier(team);
    HR_FOR (team, place, n) { /* apart, since scattered writes cost a GPU far more than scattered reads */
        in.r[place] = hits->r[in.slot[place]];
        in.z[place] = hits->z[in.slot[place]];
    }
    hr_barrier(team);
    return in;
}

/* This thread's share of the pairs of doublets; or 0 where the busiest hit shows that they are few enough. */
HR_INLINE int64_t count_candidates(const hr_team *team, arrivals in, int32_t n_hits, hr_pairs doublets, double limit)
{
    int32_t most = 0;
    HR_FOR (team, slot, n_hits)
        most = hr_max(most, in.first[slot + 1] - in.first[slot]);
    int64_t count = 0;
    if (hr_team_any(team, (double)most * doublets.n > limit))
        HR_FOR (team, d, doublets.n)
            count += in.first[doublets.at[d].owner + 1] - in.first[doublets.at[d].owner];
    return count;
}

/* Pairs of an outer doublet and a place among the arrivals. */
HR_INLINE hr_pairs find_aligned(hr_team *team, const hr_pixel_config *config, const hr_binned_hits *hits,
                                hr_pairs doublets, arrivals in)
{
    const hr_layer *layers = config->geometry.layers;
    float per_pt = 1 / config->settings.alignment_pt;
    hr_filter filter;
    hr_open_filter(team, &filter);
    HR_FOR (team, d, doublets.n) {
        int32_t middle = doublets.at[d].owner, outer = doublets.at[d].item;
        int32_t begin = in.first[middle], end = in.first[middle + 1];
        if (begin == end)
            continue;
        float tolerance = layers[hits->layer[middle]].max_kink * per_pt;
        hr_departure out = {hits->r[outer], hits->z[outer], hits->r[outer] - hits->r[middle],
                            hits->z[outer] - hits->z[middle], tolerance * tolerance};
        HR_FILTER(&filter, d, place, begin, end, hr_is_aligned(out, hr_load(in.r + place), hr_load(in.z + place)))
    }
    return hr_close_filter(team, &filter);
}

/* Keeps the connections that another one continues, inward or outward. `passed` has places in `aligned`. */
HR_INLINE hr_pairs drop_lone_triplets(hr_team *team, arrivals in, int32_t n_arrivals, hr_pairs aligned, hr_pairs passed)
{
    int32_t *leads_out = HR_SCRATCH(team, int32_t, n_arrivals), *leads_in = HR_SCRATCH(team, int32_t, n_arrivals);
    int32_t *before = HR_SCRATCH(team, int32_t, passed.n + 1);
    hr_pair *kept = HR_SCRATCH(team, hr_pair, passed.n);
    if (!hr_is_running(team))
        return (hr_pairs){0};
    hr_team_fill(team, leads_out, n_arrivals, 0);
    hr_team_fill(team, leads_in, n_arrivals, 0);
    HR_FOR (team, k, passed.n) {
        hr_pair candidate = aligned.at[passed.at[k].item];
        hr_atomic_write(&leads_out[candidate.item], 1);
        if (in.place[candidate.owner] >= 0)
            hr_atomic_write(&leads_in[in.place[candidate.owner]], 1);
    }
    hr_barrier(team);
    HR_FOR (team, k, passed.n) {
        hr_pair candidate = aligned.at[passed.at[k].item];
        int32_t outer = in.place[candidate.owner];
        before[k] = leads_in[candidate.item] | (outer >= 0 ? leads_out[outer] : 0);
    }
    int32_t n = hr_team_offsets(team, before, passed.n);
    HR_FOR (team, k, passed.n)
        if (before[k + 1] > before[k])
            kept[before[k]] = passed.at[k];
    hr_barrier(team);
    return (hr_pairs){.n = n, .at = kept};
}

HR_INLINE void find_connections(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    const hr_pixel_event *event = &args->events[e];
    const hr_binned_hits hits = event->binned;
    const hr_pairs doublets = event->doublets;
    arrivals in = group_arrivals(team, &hits, event->hits.n, doublets, &args->config);
    if (!hr_is_running(team) ||
        hr_is_too_much(team, args, count_candidates(team, in, event->hits.n, doublets, args->config.settings.max_work)))
        return;
    hr_pairs aligned = find_aligned(team, &args->config, &hits, doublets, in);
    if (!hr_is_running(team))
        return;

    hr_filter filter;
    hr_open_filter(team, &filter);
    HR_FOR_LANES (team, first, aligned.n, HR_FILTER_STEP)
        HR_FILTER(&filter, 0, k, first, hr_min(first + HR_FILTER_STEP, aligned.n),
                  hr_circles_pass(&args->config, &hits, aligned.at + k, doublets.at, in.slot))
    hr_pairs passed = hr_close_filter(team, &filter);
    if (in.place && hr_is_running(team))
        passed = drop_lone_triplets(team, in, in.first[event->hits.n], aligned, passed);
    hr_pair *both = HR_KEEP(team, hr_pair, 2 * (size_t)passed.n);
    if (hr_is_too_much(team, args, team->rank == 0 ? HR_WORK_OF_AN_OBJECT * (int64_t)passed.n : 0) ||
        !hr_is_running(team))
        return;
    HR_FOR (team, k, passed.n) {
        hr_pair candidate = aligned.at[passed.at[k].item], out = doublets.at[candidate.owner];
        both[2 * (ptrdiff_t)k] = (hr_pair){hits.hit[in.slot[candidate.item]], hits.hit[out.owner]};
        both[2 * k + 1] = (hr_pair){hits.hit[out.owner], hits.hit[out.item]};
    }
    hr_barrier(team);
    team->scratch = 0;
    hr_make_cells(team, args, e, both, passed.n);
}

HR_PIXEL_STEP(hr_find_connections, find_connections, 1024)

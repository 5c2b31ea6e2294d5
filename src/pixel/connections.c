/* Connections: two doublets that share a hit, and whose three hits could be one track's. */
#include "pixel/cells.h"

/* The doublets by their outer slot, with the position of their inner hit. */
typedef struct {
    int32_t *first, *slot;
    float *r, *z;
} arrivals;

typedef struct {
    float r, z, dr, dz; /* the outer hit, and the step to it */
    float tolerance2;   /* (max_kink / alignment_pt)^2 */
} departure;

/* The kink in rz may be what scattering gives a track of the least pT. Squared, so that it needs no root. */
HR_INLINE hr_mask is_aligned(departure out, hr_floats inner_r, hr_floats inner_z)
{
    hr_floats dr = out.r - inner_r, dz = out.z - inner_z, dr2 = dr * dr;
    hr_floats area = hr_fma(dz, hr_floats_of(out.dr), dr * -out.dz);
    return area * area <= (out.tolerance2 * dr2) * hr_fma(dz, dz, dr2);
}

/* The circle through the three hits must not be too tight, and must pass near the beam. */
HR_INLINE hr_mask circles_pass(const hr_pixel_config *config, const hr_binned_hits *hits, const hr_pair *candidates,
                               const hr_pair *doublets, const int32_t *inner_slot)
{
    hr_floats x[3] = {{0}}, y[3] = {{0}}, max_dca = {0};
    HR_UNROLL
    for (int lane = 0; lane < HR_LANES; lane++) {
        hr_pair out = doublets[candidates[lane].owner];
        int32_t slot[3] = {inner_slot[candidates[lane].item], out.owner, out.item};
        HR_UNROLL
        for (int i = 0; i < 3; i++) {
            x[i][lane] = hits->x[slot[i]];
            y[i][lane] = hits->y[slot[i]];
        }
        max_dca[lane] = config->geometry.layers[hits->layer[slot[0]]].max_dca;
    }
    hr_floats ax = x[0] - x[1], ay = y[0] - y[1], bx = x[2] - x[1], by = y[2] - y[1];
    hr_floats a2 = ax * ax + ay * ay, b2 = bx * bx + by * by, gx = a2 * bx - b2 * ax, gy = a2 * by - b2 * ay;
    hr_floats scale = 1 / hr_sqrt(gx * gx + gy * gy), curvature = 2 * (ax * by - ay * bx) * scale;
    hr_floats cx = curvature * x[1] + gy * scale, cy = curvature * y[1] - gx * scale;
    hr_floats tested = config->settings.hard_pt_both_signs ? hr_abs(curvature) : curvature;
    return (tested <= config->max_curvature) & (hr_abs(hr_sqrt(cx * cx + cy * cy) - 1) < max_dca * hr_abs(curvature));
}

/* Only hits that a doublet may leave from get their arrivals. */
HR_INLINE arrivals group_arrivals(hr_team *team, const hr_binned_hits *hits, int32_t n_hits, hr_pairs doublets,
                                  uint64_t continuing_layers)
{
    arrivals in = {HR_SCRATCH(team, int32_t, n_hits + 2), HR_SCRATCH(team, int32_t, doublets.n),
                   HR_SCRATCH(team, float, doublets.n), HR_SCRATCH(team, float, doublets.n)};
    if (!hr_fits(team))
        return in;
    int32_t *cursor = in.first + 1;
    hr_team_fill(team, in.first, n_hits + 1, 0);
    HR_FOR (team, d, doublets.n)
        if (continuing_layers >> hits->layer[doublets.at[d].item] & 1)
            hr_add(team, &cursor[doublets.at[d].item], 1);
    int32_t n = hr_team_offsets(team, cursor, n_hits);
    HR_FOR (team, d, doublets.n) {
        hr_pair doublet = doublets.at[d];
        if (continuing_layers >> hits->layer[doublet.item] & 1)
            in.slot[hr_add(team, &cursor[doublet.item], 1)] = doublet.owner;
    }
    hr_sync(team);
    HR_FOR (team, place, n) { /* apart, since scattered writes cost a GPU far more than scattered reads */
        in.r[place] = hits->r[in.slot[place]];
        in.z[place] = hits->z[in.slot[place]];
    }
    hr_sync(team);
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
    hr_sieve sieve;
    hr_open_sieve(team, &sieve);
    HR_FOR (team, d, doublets.n) {
        int32_t middle = doublets.at[d].owner, outer = doublets.at[d].item;
        int32_t begin = in.first[middle], end = in.first[middle + 1];
        if (begin == end)
            continue;
        float tolerance = layers[hits->layer[middle]].max_kink * per_pt;
        departure out = {hits->r[outer], hits->z[outer], hits->r[outer] - hits->r[middle],
                         hits->z[outer] - hits->z[middle], tolerance * tolerance};
        HR_SIFT(&sieve, d, place, begin, end, is_aligned(out, hr_load(in.r + place), hr_load(in.z + place)))
    }
    return hr_close_sieve(team, &sieve);
}

HR_INLINE void find_connections(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    const hr_pixel_event *event = &args->events[e];
    const hr_binned_hits hits = event->binned;
    const hr_pairs doublets = event->doublets;
    arrivals in = group_arrivals(team, &hits, event->hits.n, doublets, args->config.continuing_layers);
    if (!hr_fits(team) ||
        hr_is_too_much(team, args, e,
                       count_candidates(team, in, event->hits.n, doublets, args->config.settings.max_work)))
        return;
    hr_pairs aligned = find_aligned(team, &args->config, &hits, doublets, in);
    if (!hr_fits(team))
        return;

    hr_sieve sieve;
    hr_open_sieve(team, &sieve);
    HR_FOR_LANES (team, first, aligned.n, HR_SIFT_STEP)
        HR_SIFT(&sieve, 0, k, first, hr_min(first + HR_SIFT_STEP, aligned.n),
                circles_pass(&args->config, &hits, aligned.at + k, doublets.at, in.slot))
    hr_pairs passed = hr_close_sieve(team, &sieve);
    hr_pair *both = HR_KEEP(team, hr_pair, 2 * (size_t)passed.n);
    if (hr_is_too_much(team, args, e, team->rank == 0 ? HR_WORK_OF_AN_OBJECT * (int64_t)passed.n : 0) || !hr_fits(team))
        return;
    HR_FOR (team, k, passed.n) {
        hr_pair candidate = aligned.at[passed.at[k].item], out = doublets.at[candidate.owner];
        both[2 * (ptrdiff_t)k] = (hr_pair){hits.hit[in.slot[candidate.item]], hits.hit[out.owner]};
        both[2 * k + 1] = (hr_pair){hits.hit[out.owner], hits.hit[out.item]};
    }
    hr_sync(team);
    team->scratch = 0;
    hr_make_cells(team, args, e, both, passed.n);
}

HR_PIXEL_STEP(hr_find_connections, find_connections, 1024)

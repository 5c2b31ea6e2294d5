/* Connections: two doublets that share a hit, and whose three hits could be one track's. */
#include "pixel/cuts.h"
#include "pixel/kernels/cells.h"
#include "pixel/kernels/incoming.h"

typedef struct {
    float r, z, dr, dz; /* the outer hit, and the step to it */
    float tolerance2;   /* (max_kink / alignment_pt)^2 */
} outer_doublet;

HR_INLINE outer_doublet outer_doublet_of(const hr_layer *layers, float over_pt, const hr_binned_hits *hits,
                                         int32_t middle, int32_t outer)
{
    float tolerance = layers[hits->layer[middle]].max_kink * over_pt;
    float r = hits->r[outer], z = hits->z[outer];
    return (outer_doublet){r, z, r - hits->r[middle], z - hits->z[middle], tolerance * tolerance};
}

/* The kink in rz may be what scattering gives a track of the least pT. Squared, so that it needs no root. */
HR_INLINE hr_mask is_aligned(outer_doublet out, hr_floats inner_r, hr_floats inner_z)
{
    hr_floats dr = out.r - inner_r, dz = out.z - inner_z, dr2 = dr * dr;
    hr_floats area = hr_fma(dz, hr_floats_of(out.dr), dr * -out.dz);
    return area * area <= (out.tolerance2 * dr2) * hr_fma(dz, dz, dr2);
}

/* The circle through the three hits must not be too tight, and must pass near the beam. */
HR_INLINE hr_mask is_from_beam(const hr_pixel_config *config, hr_triplets three)
{
    const hr_floats *x = three.x, *y = three.y;
    hr_floats ax = x[0] - x[1], ay = y[0] - y[1], bx = x[2] - x[1], by = y[2] - y[1];
    hr_floats a2 = ax * ax + ay * ay, b2 = bx * bx + by * by, gx = a2 * bx - b2 * ax, gy = a2 * by - b2 * ay;
    hr_floats scale = 1 / hr_sqrt(gx * gx + gy * gy), curvature = 2 * (ax * by - ay * bx) * scale;
    hr_floats cx = curvature * x[1] + gy * scale, cy = curvature * y[1] - gx * scale;
    hr_floats tested = config->settings.hard_pt_both_signs ? hr_abs(curvature) : curvature;
    return (tested <= config->max_curvature) &
           (hr_abs(hr_sqrt(cx * cx + cy * cy) - 1) < three.max_dca * hr_abs(curvature));
}

/* Joins each doublet that starts on one of these layers, a bit for each, to those that end there. If `goes_on` is not
 * NULL, it says by place which doublets are worth it. Returns pairs of a doublet and a place among the incoming ones.
 */
HR_INLINE hr_pairs join(hr_team *team, const hr_pixel_config *config, const hr_pixel_event *event, hr_incoming in,
                        uint64_t middle_layers, const uint8_t *goes_on)
{
    const hr_binned_hits hits = event->binned;
    const hr_pairs doublets = event->doublets;
    const hr_layer *layers = config->geometry.layers;
    const float over_pt = 1 / config->settings.alignment_pt;
    hr_filter filter;
    hr_open_filter(team, &filter);
    HR_FOR_UNEVEN (team, d, in.first_onward, doublets.n) {
        int32_t middle = doublets.at[d].owner;
        if ((~middle_layers && !(middle_layers >> hits.layer[middle] & 1)) ||
            (goes_on && !hr_is_continued(in, d, goes_on)))
            continue;
        outer_doublet out = outer_doublet_of(layers, over_pt, &hits, middle, doublets.at[d].item);
        HR_FILTER(&filter, d, place, in.first[middle], in.first[middle + 1],
                  is_aligned(out, hr_load(in.r + place), hr_load(in.z + place)))
    }
    hr_pairs aligned = hr_close_filter(team, &filter);

    hr_open_filter(team, &filter);
    HR_FILTER_ALL(team, &filter, 0, k, 0, aligned.n,
                  is_from_beam(config, hr_gather_triplets(config, &hits, aligned.at + k, doublets.at, in.slot)))
    hr_pairs passed = hr_close_filter(team, &filter);
    HR_FOR (team, k, passed.n)
        passed.at[k] = aligned.at[passed.at[k].item];
    hr_barrier(team);
    return passed;
}

HR_INLINE void find_connections(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_pixel_config *config = &args->config;
    const hr_pixel_event *event = hr_event(args, e);
    const hr_binned_hits hits = event->binned;
    const hr_pairs doublets = event->doublets;
    hr_incoming in = hr_group_incoming(team, &hits, event->hits.n, doublets, config);
    hr_count_work(team, args, hr_count_joins(team, in, event->hits.n, doublets, config->settings.max_work));

    /* Pruning keeps the connections that another one continues. Nothing comes before those on a second layer, so
     * they are looked for last, and only where one follows. */
    bool prunes = config->settings.prune_connections && config->settings.min_hits > 3;
    uint64_t last = prunes ? config->second_layers : 0;
    hr_continued continued = hr_open_continued(team, prunes ? in.n : 0);
    hr_pairs passed = {0};
    for (int round = 0; round <= (last != 0); round++) {
        hr_pairs found = join(team, config, event, in, round ? last : ~last, round ? continued.outward : NULL);
        if (prunes)
            hr_note_continued(team, in, found, continued);
        passed = round ? hr_concatenate(team, passed, found) : found;
    }
    if (prunes)
        passed = hr_drop_lone_triplets(team, in, passed, continued);

    hr_count_work(team, args, HR_WORK_OF_AN_OBJECT * (int64_t)passed.n);
    hr_pair *both = HR_KEEP(team, hr_pair, 2 * (size_t)passed.n);
    HR_FOR (team, k, passed.n) {
        hr_pair out = doublets.at[passed.at[k].owner];
        int32_t inner = hits.hit[in.slot[passed.at[k].item]], middle = hits.hit[out.owner], outer = hits.hit[out.item];
        both[2 * (ptrdiff_t)k] = (hr_pair){inner, middle};
        both[2 * k + 1] = (hr_pair){middle, outer};
    }
    hr_free_scratch(team);
    hr_make_cells(team, args, e, both, passed.n);
}

HR_PIXEL_STEP(hr_find_connections, HR_RUN_WIDE_TEAMS, find_connections, 1024)

bool HR_NAME(hr_is_connection)(const hr_pixel_config *config, const hr_binned_hits *few)
{
    const hr_pair candidates[HR_LANES] = {{0}};
    outer_doublet out = outer_doublet_of(config->geometry.layers, 1 / config->settings.alignment_pt, few, 1, 2);
    return is_aligned(out, hr_floats_of(few->r[0]), hr_floats_of(few->z[0]))[0] &&
           is_from_beam(config, hr_gather_triplets(config, few, candidates, &(hr_pair){1, 2}, &(int32_t){0}))[0];
}

/* Finds the layers that tracks cross, one after the other, outwards or inwards. */
#ifndef HR_TRACKER_NAVIGATION_H
#define HR_TRACKER_NAVIGATION_H

#include "physics/helix.h"
#include "tracker/batch.h"

/* The nearest barrel and the nearest disc that a track has not passed. */
typedef struct {
    int32_t way; /* 1 outwards, -1 inwards */
    hr_ints barrel, disc, disc_step;
} hr_navigator;

/* For tracks that are on `layer`, which counts as passed. */
HR_INLINE hr_navigator hr_navigate_from(const hr_tracker_detector *detector, const hr_helix *helix, hr_ints layer, int32_t way)
{
    hr_mask on_disc = layer >= detector->first_disc;
    hr_floats r2 = hr_radius2(helix->at);
    hr_ints barrel_below = hr_ints_of(0), disc_below = hr_ints_of(detector->first_disc);
    for (int32_t i = 1; i < detector->first_disc - 1; i++)
        barrel_below -= r2 > detector->layers[i].position * detector->layers[i].position;
    for (int32_t i = detector->first_disc + 1; i < detector->n_layers - 1; i++)
        disc_below -= helix->at.z > detector->layers[i].position;
    hr_ints disc_step = hr_select(helix->slope > 0, hr_ints_of(way), hr_ints_of(-way));
    return (hr_navigator){way, hr_select(on_disc, barrel_below + (way > 0), layer + way),
                          hr_select(on_disc, layer + disc_step, disc_below - (disc_step > 0)), disc_step};
}

typedef struct {
    hr_mask exists;
    hr_ints layer;
    hr_floats path;
} hr_crossing;

#define HR_EDGE_MARGIN 0.02f /* a layer counts if the track misses its edge by less than this share of the step */

/* Inwards, tracks stop at their closest approach to the beam. */
HR_INLINE hr_crossing hr_next_crossing(const hr_tracker_detector *detector, hr_navigator *navigator, const hr_helix *helix, hr_mask is_active)
{
    float way = (float)navigator->way;
    hr_crossing found = {0};
    hr_floats never = hr_floats_of(HR_UNREACHABLE), slope = hr_abs(helix->slope), path_per_z = way / helix->slope;
    hr_floats longest = HR_MAX_TURN / (hr_abs(helix->curvature) + 1e-4f), secant = hr_sqrt(1 + slope * slope);
    if (way < 0)
        longest = hr_min(longest, -hr_closest_approach(helix, 0, 0).path);
    for (hr_mask pending = is_active; hr_any(pending);) {
        hr_floats barrel[4], disc[4]; /* position, min_reach, max_reach, half_thickness */
        hr_load_records(&detector->layers->position, HR_TRACKER_LAYER_FLOATS, navigator->barrel, 4, barrel);
        hr_load_records(&detector->layers->position, HR_TRACKER_LAYER_FLOATS, navigator->disc, 4, disc);
        hr_floats to_barrel = hr_path_to_radius(helix, barrel[0]), to_disc = (disc[0] - helix->at.z) * path_per_z;
        to_barrel = hr_select((to_barrel < never) & (barrel[0] > 0) & (barrel[0] < 1e6f), way * to_barrel, never);
        to_disc = hr_select((to_disc * slope > -3 * disc[3] - 1) & (hr_abs(disc[0]) < 1e6f), to_disc, never);
        hr_mask on_disc = to_disc < to_barrel;
        hr_floats path = hr_min(to_disc, to_barrel);
        pending &= path < longest;

        hr_vector at = hr_advanced(*helix, way * path).at;
        hr_floats r = hr_sqrt(hr_radius2(at)), reach = hr_select(on_disc, r, at.z);
        hr_floats margin = HR_EDGE_MARGIN * secant * path + hr_select(on_disc, disc[3], barrel[3] * slope);
        margin *= hr_select(on_disc, hr_abs(path_per_z), hr_floats_of(1));
        hr_mask is_inside = (reach > hr_select(on_disc, disc[1], barrel[1]) - margin) & (reach < hr_select(on_disc, disc[2], barrel[2]) + margin);
        found.exists |= pending & is_inside;
        found.layer = hr_select(pending, hr_select(on_disc, navigator->disc, navigator->barrel), found.layer);
        found.path = hr_select(pending & is_inside, way * path, found.path);
        navigator->barrel += navigator->way & pending & ~on_disc;
        navigator->disc += navigator->disc_step & pending & on_disc;
        pending &= ~is_inside & (r < detector->max_r) & (hr_abs(at.z) < detector->max_z);
    }
    return found;
}

#endif

/* Finds the layers that tracks cross, one after the other, outwards or inwards. */
#ifndef HR_TRACKER_NAVIGATION_H
#define HR_TRACKER_NAVIGATION_H

#include "physics/helix.h"
#include "tracker/batch.h"

/* The nearest barrel and the nearest disc that a track has not passed. */
typedef struct {
    hr_ints barrel, disc, disc_step;
} hr_navigator;

/* For tracks that are on `layer`, which counts as passed. `way` is 1 outwards and -1 inwards. */
HR_INLINE hr_navigator hr_navigate_from(const hr_tracker_detector *detector, const hr_helix_state *helix, hr_ints layer,
                                        int32_t way)
{
    hr_mask on_disc = layer >= detector->first_disc;
    hr_floats r2 = hr_radius2(helix->at);
    hr_ints barrel_below = hr_ints_of(0), disc_below = hr_ints_of(detector->first_disc);
    for (int32_t i = 1; i < detector->first_disc - 1; i++)
        barrel_below -= r2 > detector->layers[i].position * detector->layers[i].position;
    for (int32_t i = detector->first_disc + 1; i < detector->n_layers - 1; i++)
        disc_below -= helix->at.z > detector->layers[i].position;
    hr_ints disc_step = hr_select(helix->slope > 0, hr_ints_of(way), hr_ints_of(-way));
    return (hr_navigator){hr_select(on_disc, barrel_below + (way > 0), layer + way),
                          hr_select(on_disc, layer + disc_step, disc_below - (disc_step > 0)), disc_step};
}

typedef struct {
    hr_mask exists;
    hr_ints layer;
    hr_floats path;
} hr_layer_crossing;

#define HR_LONGEST_TURN 1.6f /* radians between two layers; a track that needs more has ended */
#define HR_EDGE_MARGIN 0.02f /* a layer counts if the track misses its edge by less than this share of the step */

/* Moves on to the first barrel that the track will cross, and returns the path to it, or HR_UNREACHABLE. */
HR_INLINE hr_floats hr_find_barrel(const hr_tracker_detector *detector, hr_navigator *navigator, int32_t way,
                                   const hr_helix_state *helix, hr_mask pending)
{
    hr_floats found = hr_floats_of(HR_UNREACHABLE), steepness = hr_abs(helix->slope);
    do {
        hr_floats barrel[4]; /* position, min_reach, max_reach, to_wider */
        hr_load_records(&detector->layers->position, HR_TRACKER_LAYER_FLOATS, navigator->barrel, 4, barrel);
        hr_floats path = hr_path_to_radius(helix, barrel[0]), z = helix->at.z + helix->slope * path;
        hr_floats margin = HR_EDGE_MARGIN * (1 + steepness) * hr_abs(path) + detector->max_half_thickness * steepness;
        pending &= (path < HR_UNREACHABLE) & (barrel[0] > 0) & (barrel[0] < 1e6f);
        hr_mask is_short = z<barrel[1] - margin, is_long = z> barrel[2] + margin;
        hr_mask misses = is_short | is_long | ((float)way * path < -2 * detector->max_half_thickness);
        found = hr_select(pending & ~misses, (float)way * path, found);
        pending &= misses;
        hr_mask is_leaving = way > 0 ? hr_select(helix->slope > 0, is_long, is_short) : hr_ints_of(0);
        navigator->barrel += pending & hr_select(is_leaving, hr_to_ints(barrel[3]), hr_ints_of(way));
    } while (hr_any(pending));
    return found;
}

/* The same for the discs, of those that come before `longest`. */
HR_INLINE hr_floats hr_find_disc(const hr_tracker_detector *detector, hr_navigator *navigator, int32_t way,
                                 const hr_helix_state *helix, hr_mask pending, hr_floats longest)
{
    hr_floats found = hr_floats_of(HR_UNREACHABLE), path_per_z = (float)way / helix->slope, r2 = hr_radius2(helix->at),
              k = helix->curvature;
    hr_floats ahead = 2 * (float)way * hr_ahead(helix, helix->at.x, helix->at.y),
              bulge = 1 + k * hr_leftward(helix, helix->at.x, helix->at.y);
    hr_floats depth = detector->max_half_thickness * hr_abs(path_per_z),
              share = HR_EDGE_MARGIN * (1 + hr_abs(path_per_z));
    do {
        hr_floats disc[4];
        hr_load_records(&detector->layers->position, HR_TRACKER_LAYER_FLOATS, navigator->disc, 4, disc);
        hr_floats path = (disc[0] - helix->at.z) * path_per_z, margin = share * hr_abs(path) + depth;
        pending &= (path < longest) & (path > -3 * depth) & (hr_abs(disc[0]) < 1e6f);
        hr_arc arc = hr_arc_of(k, path);
        hr_floats there2 = r2 + ahead * arc.ahead + 2 * bulge * arc.left_per_curvature;
        hr_floats least = hr_max(disc[1] - margin, hr_floats_of(0)), most = disc[2] + margin;
        hr_mask is_outside = there2 > most * most, misses = is_outside | (there2 < least * least);
        found = hr_select(pending & ~misses, path, found);
        pending &= misses;
        hr_mask is_leaving = way > 0 ? is_outside & (disc[0] * helix->slope > 0) : hr_ints_of(0);
        navigator->disc += pending & navigator->disc_step * hr_select(is_leaving, hr_to_ints(disc[3]), hr_ints_of(1));
    } while (hr_any(pending));
    return found;
}

/* Inwards, tracks stop at their closest approach to the beam. */
HR_INLINE hr_layer_crossing hr_next_crossing(const hr_tracker_detector *detector, hr_navigator *navigator, int32_t way,
                                             const hr_helix_state *helix, hr_mask is_active)
{
    hr_floats longest = HR_LONGEST_TURN / (hr_abs(helix->curvature) + 1e-4f);
    if (way < 0)
        longest = hr_min(longest, -hr_closest_approach(helix, 0, 0).path);
    hr_floats to_barrel = hr_find_barrel(detector, navigator, way, helix, is_active);
    hr_floats to_disc = hr_find_disc(detector, navigator, way, helix, is_active, hr_min(to_barrel, longest));
    hr_floats path = hr_min(to_disc, to_barrel);
    hr_mask on_disc = to_disc < to_barrel, exists = path < longest;
    hr_layer_crossing found = {exists, hr_select(on_disc, navigator->disc, navigator->barrel),
                               hr_select(exists, (float)way * path, hr_floats_of(0))};
    navigator->barrel += way & exists & ~on_disc;
    navigator->disc += navigator->disc_step & exists & on_disc;
    return found;
}

#endif

/* Looks for a beam that is not where it was said to be. Seen from the wrong axis a track changes its azimuth from layer
 * to layer, but it is still straight. So a sample of lines is found with a wide window, and votes on a grid. */
#include "its/vertexer.h"

enum { SAMPLE = 1024, GRID = 64, LEAST_VOTES = 3 }; /* clusters on layer 1; cells along x and y; lines */

static float centre_of(int cell, float reach) { return reach * ((float)(2 * cell + 1) / GRID - 1); }

/* Whether lines cross at a point within 0.45 of the first layer's radius of the axis, and where. */
static bool look_for_beam(hr_its_frame *frame, hr_its_point axis, hr_its_point *crossing)
{
    const hr_its_constants *constants = &frame->args.constants;
    const float *radius = constants->layers.radius, reach = 0.45f * radius[0];
    hr_its_vertexer_pass cuts = constants->settings.vertexer;
    cuts.swing = 1.1f * reach * hr_max(1 / radius[0] - 1 / radius[1], 1 / radius[1] - 1 / radius[2]);
    cuts.slope_cut *= 2; /* the radii are about the wrong axis too */
    cuts.max_pairs = INT32_MAX, cuts.skipped = hr_its_count_on_layer(frame, 1) / SAMPLE;

    hr_mark mark = hr_arena_mark(&frame->stream->work);
    hr_its_lines lines = HR_NAME(hr_its_find_lines)(frame, axis, &cuts);
    const float *point[2], *direction[2];
    for (int k = 0; k < 2; k++) {
        point[k] = HR_VIEW(frame->stream, lines.point[k], lines.n);
        direction[k] = HR_VIEW(frame->stream, lines.direction[k], lines.n);
    }
    float tolerance = hr_max(2 * reach / GRID, constants->settings.pair_cut / 2);
    int32_t votes[GRID * GRID] = {0}, best = 0;
    for (int32_t i = 0; i < lines.n && !hr_stream_status(frame->stream); i++) {
        float u = direction[0][i], v = direction[1][i], limit = tolerance * hr_sqrt(u * u + v * v);
        float from_x = point[0][i] - axis.x, from_y = point[1][i] - axis.y;
        for (int row = 0; row < GRID; row++)
            for (int column = 0; column < GRID; column++)
                votes[row * GRID + column] +=
                    hr_abs((centre_of(column, reach) - from_x) * v - (centre_of(row, reach) - from_y) * u) < limit;
    }
    hr_arena_rewind(&frame->stream->work, mark);
    for (int32_t cell = 1; cell < GRID * GRID; cell++)
        best = votes[cell] > votes[best] ? cell : best;
    *crossing = (hr_its_point){axis.x + centre_of(best % GRID, reach), axis.y + centre_of(best / GRID, reach)};
    return votes[best] >= LEAST_VOTES;
}

/* Seen from an axis that is not the beam's, lines fall out of the window in phi. Another axis must bring more. */
hr_its_vertices HR_NAME(hr_its_follow_beam)(hr_its_frame *frame, hr_its_vertices first)
{
    const hr_its_constants *constants = &frame->args.constants;
    const float *radius = constants->layers.radius;
    float harmless = constants->settings.vertexer.phi_cut / 4 / (1 / radius[0] - 1 / radius[1]); /* cm */
    hr_its_vertices best = first;
    hr_its_point crossing;
    /* About the right axis, a third of the clusters on layer 1 are on a vertex's line. */
    if (10 * best.n_lines < hr_its_count_on_layer(frame, 1) && look_for_beam(frame, best.axis, &crossing)) {
        hr_its_vertices other = HR_NAME(hr_its_search_about)(frame, crossing);
        best = other.n_lines > 2 * best.n_lines + 2 ? other : best;
    }
    for (int round = 0; round < 2 && !hr_stream_status(frame->stream); round++) {
        float x = best.beam.x - best.axis.x, y = best.beam.y - best.axis.y;
        if (x * x + y * y < harmless * harmless)
            break;
        hr_its_vertices other = HR_NAME(hr_its_search_about)(frame, best.beam);
        if (other.n_lines < best.n_lines)
            break;
        best = other;
    }
    return best;
}

/* Hits: the position of each cluster, by the fast form of CMS's generic position estimator. */
#include "offload/transpose.h"
#include "pixel/calibration.h"

/* A member of a struct of floats that was loaded with one register for each. */
#define MEMBER(lanes, type, member) ((lanes) + offsetof(type, member) / sizeof(float))

/* A cluster's extent along one axis. */
typedef struct {
    hr_ints low, high, q_low, q_high;
    hr_ints inner_low, inner_high; /* the inner edges of its two ends, in pitches */
    hr_ints n_big;                 /* of its two ends */
    int32_t n_big_in_module;
} extent;

typedef struct {
    hr_floats offset[3], variance; /* the offset from the centre of the module, in global axes */
    hr_ints size;
} measurement;

HR_INLINE extent load_extent(const int32_t *low, const int32_t *high, const int32_t *q_low, const int32_t *q_high)
{
    return (extent){.low = hr_load(low),
                    .high = hr_load(high),
                    .q_low = hr_load(q_low),
                    .q_high = hr_load(q_high),
                    .inner_low = hr_load(low) + 1,
                    .inner_high = hr_load(high)};
}

/* The lower edges of rows and columns, in pitches, where the pixels at the chips' borders are twice as wide. */
HR_INLINE hr_ints row_edge(hr_ints row) { return row - (row >= HR_ROC_ROWS) - (row > HR_ROC_ROWS); }

HR_INLINE hr_ints col_edge(hr_ints col)
{
    hr_ints chip = col * (65536 / HR_ROC_COLS + 1) >> 16; /* exact up to the last column's upper edge */
    return col + 2 * chip - (col != chip * HR_ROC_COLS);
}

HR_INLINE void widen(extent *span, hr_ints low, hr_ints above_low, hr_ints high, hr_ints above_high, int32_t n_big)
{
    span->inner_low = above_low;
    span->inner_high = high;
    span->n_big = above_low - low + above_high - high - 2;
    span->n_big_in_module = n_big;
}

/* `axis` has each lane's hr_sensor_axis. */
HR_INLINE measurement measure(const hr_floats *axis, extent span, hr_floats thickness, hr_floats slope_per_cm,
                              int32_t max_size)
{
    const hr_floats *direction = MEMBER(axis, hr_sensor_axis, direction),
                    *variances = MEMBER(axis, hr_sensor_axis, variance);
    hr_floats pitch = *MEMBER(axis, hr_sensor_axis, pitch), shift = *MEMBER(axis, hr_sensor_axis, shift);
    hr_floats drift_width = *MEMBER(axis, hr_sensor_axis, width), origin = *MEMBER(axis, hr_sensor_axis, origin);
    hr_floats n_pixels = *MEMBER(axis, hr_sensor_axis, n_pixels);
    hr_floats middle = 0.5F * (hr_to_floats(span.inner_low + span.inner_high - span.n_big_in_module) - n_pixels);
    hr_floats centre = shift + pitch * middle;
    hr_floats width = hr_abs(thickness * ((centre - origin) * slope_per_cm) - drift_width);
    hr_mask is_predicted = (span.high - span.low == 1) & (width <= pitch);
    width = hr_select(is_predicted, width, pitch * 0.5F * hr_to_floats(2 + span.n_big));
    hr_floats balance =
        hr_to_floats(span.q_high - span.q_low) / hr_to_floats(hr_max(span.q_high + span.q_low, hr_ints_of(1)));

    hr_ints size = 8 * (span.inner_high - span.inner_low + 2 + span.n_big) - hr_to_ints(8 * hr_abs(balance));
    size = hr_min(size, hr_ints_of(max_size));
    hr_mask at_edge = (span.low == 0) | (hr_to_floats(span.high + 1) == n_pixels);
    hr_floats variance = hr_select(span.n_big > 0, variances[HR_ONE_BIG_PIXEL], variances[HR_ONE_PIXEL]);
    variance = hr_select(span.low == span.high, variance, variances[HR_SEVERAL_PIXELS]);
    hr_floats position = centre + 0.5F * balance * width;
    return (measurement){{direction[0] * position, direction[1] * position, direction[2] * position},
                         hr_select(at_edge, variances[HR_AT_THE_EDGE], variance),
                         hr_select(at_edge, -size, size)};
}

HR_INLINE void place_hits(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_clusters clusters = hr_event(args, e)->clusters;
    const hr_readout_settings *settings = &args->config.settings.readout;
    const hr_sensor *sensors = args->config.readout.sensors;
    int32_t n = clusters.n, *layer = HR_KEEP(team, int32_t, n);
    int32_t *size_x = HR_KEEP(team, int32_t, n), *size_y = HR_KEEP(team, int32_t, n);
    float *var_x = HR_KEEP(team, float, n), *var_y = HR_KEEP(team, float, n), *global[3];
    HR_UNROLL
    for (int axis = 0; axis < 3; axis++)
        global[axis] = HR_KEEP(team, float, n);
    HR_FOR_LANES (team, i, n, HR_LANES) {
        enum { FLOATS = sizeof(hr_sensor) / sizeof(float) };
        hr_floats sensor[FLOATS];
        hr_load_records((const float *)sensors, FLOATS, hr_load(clusters.module + i), FLOATS, sensor);
        extent rows =
            load_extent(clusters.min_row + i, clusters.max_row + i, clusters.q_min_row + i, clusters.q_max_row + i);
        extent cols =
            load_extent(clusters.min_col + i, clusters.max_col + i, clusters.q_min_col + i, clusters.q_max_col + i);
        if (settings->big_pixels) {
            widen(&rows, row_edge(rows.low), row_edge(rows.low + 1), row_edge(rows.high), row_edge(rows.high + 1), 2);
            widen(&cols, col_edge(cols.low), col_edge(cols.low + 1), col_edge(cols.high), col_edge(cols.high + 1), 16);
        }
        hr_floats thickness = *MEMBER(sensor, hr_sensor, thickness), slope = *MEMBER(sensor, hr_sensor, slope_per_cm);
        measurement x = measure(MEMBER(sensor, hr_sensor, x), rows, thickness, slope, settings->max_cluster_size);
        measurement y = measure(MEMBER(sensor, hr_sensor, y), cols, thickness, slope, settings->max_cluster_size);
        const hr_floats *centre = MEMBER(sensor, hr_sensor, centre);
        HR_UNROLL
        for (int axis = 0; axis < 3; axis++)
            hr_store(global[axis] + i,
                     x.offset[axis] + y.offset[axis] + centre[axis] - args->config.readout.beam_spot[axis]);
        hr_store(layer + i, hr_to_ints(*MEMBER(sensor, hr_sensor, layer)));
        hr_store(size_x + i, x.size);
        hr_store(size_y + i, y.size);
        hr_store(var_x + i, x.variance);
        hr_store(var_y + i, y.variance);
    }
    hr_barrier(team);
    HR_SINGLE (team) {
        hr_event(args, e)->hits = (hr_hits){.n = n,
                                            .module = clusters.module,
                                            .layer = layer,
                                            .size_y = size_y,
                                            .x = global[0],
                                            .y = global[1],
                                            .z = global[2],
                                            .var_x = var_x,
                                            .var_y = var_y};
        hr_event(args, e)->clusters.size_x = size_x;
        hr_event(args, e)->rows[HR_PIXEL_HITS] = n;
    }
}

void HR_NAME(hr_place_hits)(hr_stream *stream, const hr_pixel_args *args, int32_t n_events)
{
    const char *purpose = "making hits from clusters";
    hr_need_conditions(stream, args->config.readout.has_estimator, purpose,
                       "'estimator' (cpefast.bin), or the option estimator=nominal");
    hr_need_conditions(
        stream, args->config.readout.has_beam_spot || args->config.settings.readout.estimator == HR_ESTIMATOR_NOMINAL,
        purpose, "'beam_spot' (beamspot.bin), or the option beam=fixed");
    HR_RUN_WIDE_TEAMS(stream, place_hits, args, n_events, 512);
}

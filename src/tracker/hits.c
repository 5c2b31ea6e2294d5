/* Checks the hits, finds the layer of each from its position, and groups them by layer.
 * Reads the input. Writes each row's layer, reach and phi, and the span of slots of each surface. */
#include "math/elementary.h"
#include "offload/columns.h"
#include "offload/sort.h"
#include "tracker/batch.h"

HR_INLINE bool is_bad_variance(const float *column, int32_t row)
{
    return column && !(column[row] >= 0 && column[row] <= 100);
}

/* HR_TRACKER_N_FAULTS for a good hit. */
HR_INLINE hr_tracker_fault fault_of(const hr_tracker_batch *batch, int32_t row)
{
    return !(hr_abs(batch->x[row]) < 1e4f)         ? HR_TRACKER_BAD_X
           : !(hr_abs(batch->y[row]) < 1e4f)       ? HR_TRACKER_BAD_Y
           : !(hr_abs(batch->z[row]) < 1e4f)       ? HR_TRACKER_BAD_Z
           : batch->hits[row].layer < 0            ? HR_TRACKER_ON_NO_LAYER
           : is_bad_variance(batch->var_rphi, row) ? HR_TRACKER_BAD_VAR_RPHI
           : is_bad_variance(batch->var_r, row)    ? HR_TRACKER_BAD_VAR_R
           : is_bad_variance(batch->var_z, row)    ? HR_TRACKER_BAD_VAR_Z
                                                   : HR_TRACKER_N_FAULTS;
}

HR_INLINE void locate(const hr_tracker_batch *batch, int32_t block)
{
    int32_t first = block * HR_LANES;
    hr_floats x = hr_load_column(batch->x, first, batch->n_rows), y = hr_load_column(batch->y, first, batch->n_rows);
    hr_floats r = hr_sqrt(x * x + y * y);
    hr_floats z = hr_load_column(batch->z, first, batch->n_rows);
    hr_ints layer = hr_tracker_layer_at(&batch->constants.detector, batch->constants.settings.hit_tolerance, r, z);
    hr_store_records(&batch->hits->x, 4, hr_count_from(first), 4, (const hr_floats[]){x, y, z, (hr_floats)layer});
    hr_store(batch->reach + first, hr_select(layer >= batch->constants.detector.first_disc, r, z));
    hr_store(batch->phi + first, hr_atan2(y, x));
    hr_store(batch->owner + first, hr_ints_of(HR_TRACKER_FREE));
}

/* The hits' numbers usually rise. If not, those with the same hash are compared. */
HR_INLINE void check_numbers(const hr_team *team, const hr_tracker_batch *batch, int32_t event, int32_t begin,
                             int32_t n)
{
    const int32_t *number = batch->number + begin;
    int32_t *bucket = batch->slot_cell + begin;
    bool falls = false;
    HR_FOR (team, i, n - 1)
        falls |= number[i + 1] <= number[i];
    if (!hr_team_any(team, falls))
        return;
    hr_lists alike = {batch->cell_first + begin + 2 * (int64_t)event, batch->free_rows + begin};
    HR_FOR (team, i, n)
        bucket[i] = (int32_t)((uint64_t)((uint32_t)number[i] * UINT32_C(2654435761)) * (uint32_t)n >> 32);
    hr_group(team, bucket, n, n, alike);
    HR_FOR (team, i, n) {
        for (int32_t k = alike.first[bucket[i]]; k < alike.first[bucket[i] + 1]; k++) {
            if (alike.values[k] < i && number[alike.values[k]] == number[i]) {
                hr_atomic_min64(&batch->fault_codes[event], hr_fault_at(HR_TRACKER_REPEATED_HIT, i));
                break;
            }
        }
    }
}

HR_INLINE void group_by_layer(const hr_team *team, const hr_tracker_batch *batch, int32_t event)
{
    int32_t n_layers = batch->constants.detector.n_layers, begin = batch->first_row[event],
            end = batch->first_row[event + 1];
    hr_tracker_span *spans = batch->spans + (int64_t)event * n_layers;
    if (batch->number)
        check_numbers(team, batch, event, begin, end - begin);
    HR_FOR (team, layer, n_layers)
        spans[layer] = (hr_tracker_span){0};
    hr_barrier(team);
    HR_FOR_RANGE (team, row, begin, end) {
        hr_tracker_fault fault = fault_of(batch, row);
        if (fault != HR_TRACKER_N_FAULTS) {
            hr_atomic_min64(&batch->fault_codes[event], hr_fault_at(fault, row - begin));
            batch->hits[row].layer = 0;
        }
        batch->slot_cell[row] = hr_shared_add(team, &spans[batch->hits[row].layer].n_hits, 1);
    }
    hr_barrier(team);
    for (int32_t layer = 0, first = begin; team->rank == 0 && layer < n_layers; first += spans[layer++].n_hits) {
        spans[layer].first = first;
        spans[layer].n_free = batch->fault_codes[event] == HR_NO_FAULT ? spans[layer].n_hits : 0;
    }
    hr_barrier(team);
    HR_FOR_RANGE (team, row, begin, end) {
        int32_t slot = spans[batch->hits[row].layer].first + batch->slot_cell[row];
        batch->free_rows[slot] = row;
        batch->slot_surface[slot] = event * n_layers + batch->hits[row].layer;
    }
}

void HR_NAME(hr_tracker_place_hits)(hr_stream *stream, hr_tracker_batch *batch)
{
    int32_t n = batch->n_rows;
    size_t n_surfaces = (size_t)batch->n_events * (size_t)batch->constants.detector.n_layers;
    batch->reach = HR_TAKE(stream, float, n);
    batch->phi = HR_TAKE(stream, float, n);
    batch->hits = HR_TAKE(stream, hr_tracker_hit, n + HR_LANES);
    batch->owner = HR_TAKE(stream, int32_t, n);
    batch->spans = HR_TAKE(stream, hr_tracker_span, n_surfaces);
    batch->slot_surface = HR_TAKE(stream, int32_t, n);
    batch->free_rows = HR_TAKE(stream, int32_t, n);
    batch->slot_cell = HR_TAKE(stream, int32_t, n);
    batch->cell_first =
        HR_TAKE(stream, int32_t, HR_TRACKER_CELLS_PER_HIT *(size_t)n + HR_TRACKER_SPARE_CELLS * n_surfaces);
    HR_RUN_FLAT(stream, locate, batch, hr_lane_blocks(n));
    HR_RUN_TEAMS(stream, group_by_layer, batch, batch->n_events, 1024);
}

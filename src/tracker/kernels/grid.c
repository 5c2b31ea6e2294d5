/* Bins the hits that are still free, before each round. The fewer they are, the coarser a layer's grid is.
 * Reads each surface's slots and the hits' owners. Writes the slots anew, by cell and then by row, with each hit's
 * position, errors and the density of free hits around it. */
#include "math/elementary.h"
#include "offload/columns.h"
#include "offload/sort.h"
#include "tracker/batch.h"

#define CELL_SHAPE 3.f /* a cell's width along r-phi over its length along the reach */
enum { HITS_IN_DENSITY_BIN = 40, LEAST_SECTORS = 4 };

HR_INLINE float log_of(float x) { return hr_log(hr_floats_of(x))[0]; }

HR_INLINE int32_t first_cell_of(const hr_tracker_batch *batch, int32_t surface)
{
    return HR_TRACKER_CELLS_PER_HIT * batch->spans[surface].first + HR_TRACKER_SPARE_CELLS * surface;
}

HR_INLINE hr_tracker_grid grid_for(const hr_tracker_layer *layer, bool is_disc, int32_t n_hits, int32_t first_cell)
{
    float length = layer->max_reach - layer->min_reach;
    float around = 2 * (float)HR_PI * (is_disc ? 0.5f * (layer->min_reach + layer->max_reach) : layer->position);
    int32_t n_cells = HR_TRACKER_CELLS_PER_HIT * n_hits + LEAST_SECTORS;
    float sectors = hr_min(hr_sqrt((float)n_cells * around / (CELL_SHAPE * length)), (float)n_cells);
    int32_t n_sectors = hr_min(hr_max((int32_t)sectors, LEAST_SECTORS), n_cells), n_bins = n_cells / n_sectors;
    return (hr_tracker_grid){.position = layer->position,
                             .min_reach = layer->min_reach,
                             .max_reach = layer->max_reach,
                             .half_thickness = layer->half_thickness,
                             .var_u = layer->sigma_u * layer->sigma_u,
                             .var_v = layer->sigma_v * layer->sigma_v,
                             .material = layer->material,
                             .energy_loss = layer->energy_loss,
                             .hole_cost = -log_of(hr_max(layer->hole_chance, 1e-3f)),
                             .end_cost = -log_of(hr_max(layer->end_chance, 1e-3f)),
                             .n_sectors = (float)n_sectors,
                             .n_bins = (float)n_bins,
                             .bins_per_cm = (float)n_bins / length,
                             .first_cell_bits = ((hr_floats)hr_ints_of(first_cell))[0]};
}

HR_INLINE hr_ints bin_of(hr_floats place, float n)
{
    return hr_to_ints(hr_min(hr_max(place, hr_floats_of(0)), hr_floats_of(n - 1)));
}

/* Moves the rows of the free hits to the front of `to`, and returns their number. */
HR_INLINE int32_t keep_free(const hr_team *team, const hr_tracker_batch *batch, const int32_t *from, int32_t n,
                            int32_t *to)
{
    int32_t begin = hr_chunk_start(team, team->rank, n), end = hr_chunk_start(team, team->rank + 1, n), count = 0,
            total;
    for (int32_t i = begin; i < end && !hr_is_alone(team); i++)
        count += batch->owner[from[i]] == HR_TRACKER_FREE;
    int32_t place = hr_team_scan(team, count, &total);
    for (int32_t i = begin; i < end; i++) {
        bool is_free = batch->owner[from[i]] == HR_TRACKER_FREE;
        if (is_free || hr_is_alone(team)) /* a branch would be mispredicted */
            to[place] = from[i];
        place += is_free;
    }
    hr_barrier(team);
    return hr_is_alone(team) ? place : total;
}

HR_INLINE void bin_surface(const hr_team *team, const hr_tracker_batch *batch, int32_t surface)
{
    const hr_tracker_detector *detector = &batch->constants.detector;
    int32_t event = surface / detector->n_layers, layer = surface % detector->n_layers;
    bool is_disc = layer >= detector->first_disc;
    hr_tracker_span span = batch->spans[surface];
    int32_t *rows = batch->free_rows + span.first, *sorted = batch->slot_row + span.first;
    int32_t *cells = batch->slot_cell + span.first, *first = batch->cell_first + first_cell_of(batch, surface);
    int32_t *crowd = batch->density + (int64_t)surface * HR_TRACKER_DENSITY_BINS;
    const float *reach = batch->reach;

    int32_t n = keep_free(team, batch, batch->old_free_rows + span.first, span.n_free, rows);
    hr_tracker_grid grid = grid_for(&detector->layers[layer], is_disc, n, first_cell_of(batch, surface));
    int32_t n_bins = (int32_t)grid.n_bins, n_cells = (int32_t)grid.n_sectors * n_bins;
    int32_t n_bands = hr_min(n / HITS_IN_DENSITY_BIN + 1, HR_TRACKER_DENSITY_BINS);
    float bands_per_cm = (float)n_bands / (grid.max_reach - grid.min_reach),
          sectors_per_radian = grid.n_sectors / (2 * (float)HR_PI);

    grid.n_bands = (float)n_bands;
    grid.bands_per_cm = bands_per_cm;

    /* A counting sort. The first count is where the slots start, and each cursor ends at the next cell's start. */
    HR_FOR (team, cell, n_cells + 1)
        first[cell] = cell ? 0 : span.first;
    hr_team_fill(team, crowd, n_bands, 0);
    int32_t fullest = 0;
    HR_FOR_LANES (team, begin, n, HR_LANES) {
        hr_ints row = hr_select(hr_count_from(begin) < n, hr_load(rows + begin), hr_ints_of(rows[begin]));
        hr_floats along = hr_gather(reach, row) - grid.min_reach, around = hr_gather(batch->phi, row) + (float)HR_PI;
        hr_ints cell = bin_of(around * sectors_per_radian, grid.n_sectors) * n_bins +
                       bin_of(along * grid.bins_per_cm, grid.n_bins);
        hr_ints band = bin_of(along * bands_per_cm, (float)n_bands);
        for (int32_t lane = 0; lane < hr_min(n - begin, HR_LANES); lane++) {
            cells[begin + lane] = cell[lane];
            hr_prefetch(batch->hits + row[lane]);
            fullest = hr_max(fullest, hr_shared_add(team, &first[cell[lane] + 1], 1));
            hr_shared_add(team, &crowd[band[lane]], 1);
        }
    }
    if (hr_team_any(team, fullest >= batch->constants.settings.max_cell_hits)) {
        hr_atomic_min64(&batch->fault_codes[event], hr_fault_at(HR_TRACKER_CROWDED, INT32_MAX));
        hr_team_fill(team, first + 1, n_cells, 0);
        n = 0;
    }
    hr_team_offsets(team, first, n_cells + 1);
    HR_SINGLE (team)
        first[0] = span.first;
    HR_FOR (team, i, n)
        batch->slot_row[hr_shared_add(team, &first[cells[i] + 1], 1)] = rows[i];
    hr_barrier(team);
    HR_FOR (team, cell, batch->is_alone ? 0 : n_cells) /* one thread has kept the rows' order all along */
        hr_heapsort(batch->slot_row + first[cell], first[cell + 1] - first[cell], NULL);

    float *log_density = batch->log_density + (int64_t)surface * HR_TRACKER_DENSITY_BINS;
    HR_FOR_LANES (team, band, n_bands, HR_LANES) {
        hr_floats radius = is_disc ? grid.min_reach + (hr_to_floats(hr_count_from(band)) + 0.5f) / bands_per_cm
                                   : hr_floats_of(grid.position);
        hr_store(log_density + band, hr_log((hr_to_floats(hr_load(crowd + band)) + 1) * bands_per_cm /
                                            (2 * (float)HR_PI * radius + 1e-3f)));
    }
    hr_barrier(team);
    HR_FOR (team, i, n) {
        int32_t row = sorted[i], band = (int32_t)((reach[row] - grid.min_reach) * bands_per_cm);
        batch->points[span.first + i] = (hr_tracker_point){batch->hits[row].x, batch->hits[row].y, batch->hits[row].z,
                                                           log_density[hr_min(hr_max(band, 0), n_bands - 1)]};
        batch->claim[span.first + i] = UINT64_MAX;
    }
    HR_SINGLE (team) {
        batch->spans[surface].n_free = n;
        batch->grids[surface] = grid;
    }
}

void HR_NAME(hr_tracker_bin_hits)(hr_stream *stream, hr_tracker_batch *batch)
{
    int32_t n = batch->n_rows, n_surfaces = batch->n_events * batch->constants.detector.n_layers;
    if (!batch->grids) {
        batch->grids = HR_TAKE(stream, hr_tracker_grid, n_surfaces);
        batch->density = HR_TAKE(stream, int32_t, HR_TRACKER_DENSITY_BINS *(size_t)n_surfaces);
        batch->log_density = HR_TAKE(stream, float, HR_TRACKER_DENSITY_BINS *(size_t)n_surfaces);
        batch->old_free_rows = HR_TAKE(stream, int32_t, n);
        batch->slot_row = HR_TAKE(stream, int32_t, n);
        batch->points = HR_TAKE(stream, hr_tracker_point, n);
        batch->claim = HR_TAKE(stream, uint64_t, n);
    }
    int32_t *spare = batch->old_free_rows;
    batch->old_free_rows = batch->free_rows;
    batch->free_rows = spare;
    HR_RUN_TEAMS_BY(stream, bin_surface, batch, n_surfaces, 256, 4);
}

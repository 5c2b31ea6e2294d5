/* From the caller's tables to the stages' own arrays. */
#include "its/exchange.h"

#include <stdlib.h>
#include <string.h>

struct hr_its_numbered {
    int32_t number, slot;
};

typedef struct {
    int32_t slot[HR_ITS_MAX_LAYERS], row;
} tuple;

typedef struct {
    int32_t n;
    tuple *at;
} tuples;

static void reject(hr_its_frame *frame, int table, int32_t row, const char *subject, const char *text)
{
    if (hr_stream_status(frame->stream))
        return;
    hr_fail(&frame->stream->error, HEPRECO_ERR_INPUT, "%s %s", subject, text);
    frame->stream->error.table = frame->job->schemas[table].name;
    frame->stream->error.row = frame->job->first_input_row[table] + row;
}

/* Every column has four bytes. */
hr_rows hr_its_view_table(hr_its_frame *frame, int table)
{
    hr_rows rows = frame->job->tables[table];
    const hr_schema *schema = &frame->job->schemas[table];
    if (rows.first_value)
        rows.first_value = HR_VIEW(frame->stream, rows.first_value, rows.n_rows + 1);
    for (int c = 0; c < schema->n_columns; c++)
        if (rows.column[c])
            rows.column[c] = HR_VIEW(frame->stream, (float *)rows.column[c],
                                     schema->columns[c].is_list ? rows.n_values : rows.n_rows);
    return rows;
}

static hr_its_fault fault_of_vertex(const hr_its_vertex_rows *rows, int32_t i, float first_radius)
{
    if (rows->rof[i] < 0)
        return HR_ITS_BAD_VERTEX_ROF;
    if (rows->contributors && rows->contributors[i] < 1)
        return HR_ITS_BAD_CONTRIBUTORS;
    if (!(hr_abs(rows->x[i]) < first_radius))
        return HR_ITS_BAD_VERTEX_X;
    if (!(hr_abs(rows->y[i]) < first_radius))
        return HR_ITS_BAD_VERTEX_Y;
    return hr_abs(rows->z[i]) < 1e4f ? HR_ITS_N_FAULTS : HR_ITS_BAD_VERTEX_Z;
}

int32_t hr_its_read_vertices(hr_its_frame *frame, hr_its_vertex *to)
{
    const hr_its_constants *constants = &frame->args.constants;
    hr_its_vertex_rows rows = frame->given_vertices;
    int32_t n = 0;
    for (int32_t i = 0; i < rows.n_rows && !hr_stream_status(frame->stream); i++) {
        hr_its_fault fault = fault_of_vertex(&rows, i, constants->layers.radius[0]);
        if (fault != HR_ITS_N_FAULTS) {
            hr_its_report(frame, hr_fault_at(fault, i));
            return 0;
        }
        int32_t rof = hr_its_find_rof(frame, rows.rof[i]);
        if (rof >= 0)
            to[n++] = (hr_its_vertex){.rof = rof,
                                      .number = rows.vertex ? rows.vertex[i] : i,
                                      .contributors =
                                          rows.contributors ? rows.contributors[i] : constants->settings.contributors,
                                      .upc = rows.upc && rows.upc[i],
                                      .x = rows.x[i],
                                      .y = rows.y[i],
                                      .z = rows.z[i]};
    }
    return n;
}

/* A table of candidates, which the first pass to read it checks. */
static hr_rows view_candidates(hr_its_frame *frame, int table)
{
    hr_rows *rows = &frame->exchange->given[table - HR_ITS_TRACKLETS];
    if (rows->first_row)
        return *rows;
    *rows = hr_its_view_table(frame, table);
    const hr_schema *schema = &frame->job->schemas[table];
    for (int c = 0; c < schema->n_columns; c++)
        for (int32_t row = 0; schema->columns[c].type == HEPRECO_F32 && rows->column[c] && row < rows->n_rows; row++)
            if (!(hr_abs(((const float *)rows->column[c])[row]) < 1e15f))
                reject(frame, table, row, schema->columns[c].name, "is not a number below 1e15 in size");
    const int32_t *iteration = (hr_its_tuple_rows){.rows = *rows}.iteration;
    for (int32_t row = 0; iteration && row < rows->n_rows; row++)
        if (iteration[row] < 0 || iteration[row] >= frame->config->n_iterations)
            reject(frame, table, row, "iteration", "is not one of this preset and mode, which count from 0");
    return *rows;
}

static int by_slots(const void *left, const void *right)
{
    const tuple *a = left, *b = right;
    for (int k = 0; k < HR_ITS_MAX_LAYERS; k++)
        if (a->slot[k] != b->slot[k])
            return a->slot[k] < b->slot[k] ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static void view_clusters(hr_its_frame *frame)
{
    hr_its_exchange *exchange = frame->exchange;
    if (exchange->by_number)
        return;
    hr_its_cluster_rows clusters = {.rows = frame->job->tables[HR_ITS_CLUSTERS]};
    hr_its_index index = frame->args.index;
    const int32_t *number = clusters.cluster ? HR_VIEW(frame->stream, clusters.cluster, index.n) : NULL;
    index.row = HR_VIEW(frame->stream, index.row, index.n), index.place = HR_VIEW(frame->stream, index.place, index.n);
    index.r = HR_VIEW(frame->stream, index.r, index.n), index.z = HR_VIEW(frame->stream, index.z, index.n);
    index.phi = HR_VIEW(frame->stream, index.phi, index.n);
    index.hits = HR_VIEW(frame->stream, index.hits, (size_t)index.n * HR_ITS_HIT_FLOATS);
    exchange->index = index;
    exchange->by_number = HR_TAKE_ON_HOST(frame->stream, struct hr_its_numbered, index.n);
    if (!exchange->by_number)
        return;
    for (int32_t slot = 0; slot < index.n; slot++)
        exchange->by_number[slot] = (struct hr_its_numbered){number ? number[index.row[slot]] : index.row[slot], slot};
    qsort(exchange->by_number, (size_t)index.n, sizeof *exchange->by_number, hr_by_int32);
}

static bool find_slots(const hr_its_exchange *exchange, const int32_t *numbers, int32_t n, tuple *to)
{
    for (int32_t k = 0, layer = 0; k < n; k++) {
        const struct hr_its_numbered *found =
            bsearch(&numbers[k], exchange->by_number, (size_t)exchange->index.n, sizeof *found, hr_by_int32);
        if (!found)
            return false;
        int32_t step = hr_its_layer_of(exchange->index.place[found->slot]) - layer;
        if (k > 0 && step != 1 && step != 2)
            return false;
        layer += step, to->slot[k] = found->slot;
    }
    return true;
}

/* The rows of this iteration that have `length` clusters. Only roads and fits may have other lengths. */
static tuples read_tuples(hr_its_frame *frame, int table, const hr_rows *viewed, int32_t length)
{
    hr_its_tuple_rows rows = {.rows = *viewed};
    view_clusters(frame);
    tuples found = {0, HR_TAKE_ON_HOST(frame->stream, tuple, rows.n_rows)};
    for (int32_t row = 0; row < rows.n_rows && !hr_stream_status(frame->stream); row++) {
        int32_t n = rows.first_value[row + 1] - rows.first_value[row];
        tuple *next = &found.at[found.n];
        *next = (tuple){.row = row};
        if (table < HR_ITS_ROADS ? n != length : n < 4 || n > frame->args.constants.layers.n)
            reject(frame, table, row, "hits", "has the wrong number of clusters");
        else if (n != length || (rows.iteration && rows.iteration[row] != frame->args.pass.iteration))
            continue;
        else if (!find_slots(frame->exchange, rows.hits + rows.first_value[row], n, next))
            reject(frame, table, row, "hits",
                   "must be clusters of this time frame, each one or two layers further out");
        else
            found.n++;
    }
    found.n = hr_stream_status(frame->stream) ? 0 : found.n;
    return found;
}

static void sort_uniquely(tuples *list)
{
    if (list->n == 0)
        return;
    qsort(list->at, (size_t)list->n, sizeof *list->at, by_slots);
    int32_t kept = 1;
    for (int32_t i = 1; i < list->n; i++)
        if (memcmp(list->at[i].slot, list->at[kept - 1].slot, sizeof list->at->slot) != 0)
            list->at[kept++] = list->at[i];
    list->n = kept;
}

/* A list of slot[0] and slot[1], sorted by the first, on the processor. */
static hr_ordered_pairs share_pairs(hr_stream *stream, tuples list, int32_t n_owners)
{
    int32_t *inner = HR_TAKE_ON_HOST(stream, int32_t, list.n), *outer = HR_TAKE_ON_HOST(stream, int32_t, list.n);
    int32_t *first = HR_TAKE_ON_HOST(stream, int32_t, n_owners + 1);
    for (int32_t owner = 0, i = 0; first && owner <= n_owners; owner++)
        for (first[owner] = i; i < list.n && list.at[i].slot[0] == owner; i++)
            inner[i] = owner, outer[i] = list.at[i].slot[1];
    return (hr_ordered_pairs){list.n, HR_SHARE(stream, first, n_owners + 1), HR_SHARE(stream, inner, list.n),
                              HR_SHARE(stream, outer, list.n)};
}

static void share_tracklets(hr_its_frame *frame, tuples pairs)
{
    const hr_its_index *index = &frame->exchange->index;
    hr_its_graph *graph = &frame->args.graph;
    sort_uniquely(&pairs);
    size_t n = (size_t)pairs.n;
    float *bend = HR_TAKE_ON_HOST(frame->stream, float, n), *slope = HR_TAKE_ON_HOST(frame->stream, float, n);
    for (size_t i = 0; slope && i < n; i++) {
        int32_t a = pairs.at[i].slot[0], b = pairs.at[i].slot[1];
        slope[i] = (index->z[a] - index->z[b]) / (index->r[a] - index->r[b]);
        bend[i] = hr_its_bend(index->r, index->phi, a, b);
    }
    hr_ordered_pairs shared = share_pairs(frame->stream, pairs, frame->args.index.n);
    graph->tracklets =
        (hr_its_tracklets){pairs.n, shared.first, shared.inner, shared.outer, .outer_rank = shared.outer};
    graph->tracklets.slope = HR_SHARE(frame->stream, slope, n);
    graph->tracklets.bend = frame->args.iteration.max_impact > 0 ? HR_SHARE(frame->stream, bend, n) : NULL;
}

static void read_tracklets(hr_its_frame *frame)
{
    hr_rows rows = view_candidates(frame, HR_ITS_TRACKLETS);
    share_tracklets(frame, read_tuples(frame, HR_ITS_TRACKLETS, &rows, 2));
}

static int32_t find_tracklet(const hr_ordered_pairs *tracklets, const int32_t *slots)
{
    for (int32_t i = hr_owner_of(tracklets->inner, tracklets->n, slots[0] - 1);
         i < tracklets->n && tracklets->inner[i] <= slots[0]; i++)
        if (tracklets->inner[i] == slots[0] && tracklets->outer[i] == slots[1])
            return i;
    return -1;
}

static int32_t find_cell(const hr_ordered_pairs *tracklets, const hr_ordered_pairs *cells, const int32_t *levels,
                         const int32_t *slots)
{
    int32_t inner = find_tracklet(tracklets, slots);
    for (int32_t i = inner < 0 ? 0 : cells->first[inner]; inner >= 0 && i < cells->first[inner + 1]; i++)
        if (levels[i] && tracklets->outer[cells->outer[i]] == slots[2])
            return i;
    return -1;
}

/* A state's plane is its cluster's. `end` is 0 for the inner state, and `n` the floats in the record. */
static void read_state(const hr_its_frame *frame, const hr_rows *rows, int32_t row, int end, int32_t slot, int n,
                       float *record)
{
    void *const *columns = rows->column + HR_ITS_TUPLE_WIDTH + 1 + (end ? HR_ITS_STATE_WIDTH : 0);
    memcpy(record, frame->exchange->index.hits + (int64_t)slot * HR_ITS_HIT_FLOATS,
           sizeof *record * HR_ITS_AT_PARAMETERS);
    for (int k = HR_ITS_AT_PARAMETERS; k < n; k++)
        record[k] = ((const float *)(k == HR_ITS_AT_CHI2 ? rows->column[HR_ITS_TUPLE_WIDTH] : columns[k - 1]))[row];
}

static void read_cells(hr_its_frame *frame)
{
    hr_rows rows = view_candidates(frame, HR_ITS_CELLS);
    tuples given = read_tuples(frame, HR_ITS_CELLS, &rows, 3), pairs = {0};
    sort_uniquely(&given);
    size_t n = (size_t)given.n;
    pairs.at = HR_TAKE_ON_HOST(frame->stream, tuple, 2 * n);
    for (; pairs.at && pairs.n < 2 * given.n; pairs.n++) {
        const int32_t *slots = given.at[pairs.n / 2].slot + pairs.n % 2;
        pairs.at[pairs.n] = (tuple){.slot = {slots[0], slots[1]}};
    }
    share_tracklets(frame, pairs);
    hr_ordered_pairs tracklets = hr_its_view_tracklets(frame);
    int32_t *levels = HR_TAKE_ON_HOST(frame->stream, int32_t, n);
    float *states = HR_TAKE_ON_HOST(frame->stream, float, n *HR_ITS_STATE_FLOATS);
    for (size_t i = 0; states && i < n; i++) {
        tuple *cell = &given.at[i];
        read_state(frame, &rows, cell->row, 0, cell->slot[0], HR_ITS_STATE_FLOATS, states + i * HR_ITS_STATE_FLOATS);
        *cell = (tuple){.slot = {find_tracklet(&tracklets, cell->slot), find_tracklet(&tracklets, cell->slot + 1)}};
        levels[i] = 1;
    }
    frame->args.graph.cells = share_pairs(frame->stream, given, tracklets.n);
    frame->args.graph.levels = HR_SHARE(frame->stream, levels, n);
    frame->args.graph.states = HR_SHARE(frame->stream, states, n * HR_ITS_STATE_FLOATS);
}

static void read_neighbours(hr_its_frame *frame)
{
    hr_rows rows = view_candidates(frame, HR_ITS_NEIGHBOURS);
    tuples links = read_tuples(frame, HR_ITS_NEIGHBOURS, &rows, 4);
    hr_ordered_pairs tracklets = hr_its_view_tracklets(frame);
    hr_ordered_pairs cells = hr_its_view_pairs(frame->stream, frame->args.graph.cells, tracklets.n);
    const int32_t *levels = HR_VIEW(frame->stream, frame->args.graph.levels, cells.n);
    for (tuple *link = links.at; !hr_stream_status(frame->stream) && link < links.at + links.n; link++) {
        *link = (tuple){
            {find_cell(&tracklets, &cells, levels, link->slot), find_cell(&tracklets, &cells, levels, link->slot + 1)},
            link->row};
        if (link->slot[0] < 0 || link->slot[1] < 0)
            reject(frame, HR_ITS_NEIGHBOURS, link->row, "hits",
                   "must be two of the cells, with two clusters in common");
    }
    sort_uniquely(&links);
    frame->args.graph.links = share_pairs(frame->stream, links, cells.n);
}

static void read_roads_or_fits(hr_its_frame *frame, int table)
{
    hr_rows rows = view_candidates(frame, table);
    size_t length = (size_t)frame->args.pass.length;
    tuples given = read_tuples(frame, table, &rows, (int32_t)length);
    size_t n = (size_t)given.n, width = table == HR_ITS_FITS ? HR_ITS_FIT_FLOATS : HR_ITS_SEED_FLOATS;
    int32_t *slots = HR_TAKE_ON_HOST(frame->stream, int32_t, n *length);
    float *states = HR_TAKE_ON_HOST(frame->stream, float, n *width), *chi2 = HR_TAKE_ON_HOST(frame->stream, float, n);
    for (size_t i = 0; chi2 && i < n; i++) {
        const tuple *next = &given.at[i];
        memcpy(slots + i * length, next->slot, sizeof *slots * length);
        chi2[i] = ((const float *)rows.column[HR_ITS_TUPLE_WIDTH])[next->row];
        if (chi2[i] < 0)
            reject(frame, table, next->row, "chi2", "is negative");
        read_state(frame, &rows, next->row, 0, next->slot[0], hr_min((int32_t)width, HR_ITS_STATE_FLOATS),
                   states + i * width);
        if (table == HR_ITS_FITS)
            read_state(frame, &rows, next->row, 1, next->slot[length - 1], HR_ITS_STATE_FLOATS,
                       states + i * width + HR_ITS_STATE_FLOATS);
    }
    hr_its_candidates *to = table == HR_ITS_FITS ? &frame->args.fits : &frame->args.roads;
    *to = (hr_its_candidates){given.n, HR_SHARE(frame->stream, slots, n * length),
                              HR_SHARE(frame->stream, states, n * width), HR_SHARE(frame->stream, chi2, n), NULL};
}

void hr_its_read_candidates(hr_its_frame *frame, int table)
{
    if (table >= HR_ITS_ROADS)
        read_roads_or_fits(frame, table);
    else
        (table == HR_ITS_TRACKLETS ? read_tracklets : table == HR_ITS_CELLS ? read_cells : read_neighbours)(frame);
}

/* From the stages' own arrays to the tables of vertices, candidates and refused ROFs. */
#include "its/exchange.h"

#include <stdlib.h>
#include <string.h>

/* A row of any table of candidates. After its slots, one for each layer, come its float columns. */
typedef struct {
    int32_t pass, start, sequence, iteration, length, words[];
} kept_row;

static int count_floats(const hr_its_frame *frame, int table)
{
    return frame->job->schemas[table].n_columns - HR_ITS_TUPLE_WIDTH;
}

static size_t row_bytes(const hr_its_frame *frame, int table)
{
    return sizeof(kept_row) + sizeof(int32_t) * (size_t)(frame->args.constants.layers.n + count_floats(frame, table));
}

static bool reserve(hr_its_frame *frame, int table, int32_t more)
{
    hr_its_kept_rows *kept = &frame->exchange->kept[table];
    if (kept->n + more > kept->capacity) {
        int64_t capacity = 2 * kept->n + more;
        char *rows = HR_TAKE_ON_HOST(frame->stream, char, row_bytes(frame, table) * (size_t)capacity);
        if (!rows)
            return false;
        if (kept->n)
            memcpy(rows, kept->rows, row_bytes(frame, table) * (size_t)kept->n);
        kept->rows = rows, kept->capacity = capacity;
    }
    return !hr_stream_status(frame->stream);
}

/* `states` is NULL, or as many records as the table has states. */
static void keep_row(hr_its_frame *frame, int table, const int32_t *slots, int32_t length, float chi2,
                     const float *states)
{
    if (!hr_its_owns(&frame->args, slots[0], frame->exchange->phi))
        return;
    hr_its_kept_rows *kept = &frame->exchange->kept[table];
    kept_row *row = (kept_row *)(kept->rows + row_bytes(frame, table) * (size_t)kept->n);
    int32_t start = hr_its_has_given_candidates(frame) ? 0 : slots[0]; /* given rows keep their order */
    *row = (kept_row){frame->args.pass.number, start, (int32_t)kept->n++, frame->args.pass.iteration, length};
    memcpy(row->words, slots, sizeof *slots * (size_t)length);
    if (!states)
        return;
    float values[1 + 2 * HR_ITS_STATE_WIDTH] = {chi2 + 0};
    int n = count_floats(frame, table);
    for (int i = 0; i < n - 1; i++) { /* adding 0 gives a zero one sign, whatever the lanes did */
        const float *state = states + (i < HR_ITS_STATE_WIDTH ? 0 : HR_ITS_STATE_FLOATS);
        int k = i % HR_ITS_STATE_WIDTH;
        values[i + 1] = k == 1 ? hr_atan2(hr_floats_of(state[2]), hr_floats_of(state[1]))[0] : state[k + (k > 0)] + 0;
    }
    memcpy(row->words + frame->args.constants.layers.n, values, sizeof *values * (size_t)n);
}

static void keep_graph(hr_its_frame *frame, int table)
{
    const hr_its_graph *graph = &frame->args.graph;
    hr_ordered_pairs tracklets = hr_its_view_tracklets(frame);
    const int32_t *from = tracklets.inner, *to = tracklets.outer;
    if (table == HR_ITS_TRACKLETS) {
        for (int32_t i = 0, n = reserve(frame, table, tracklets.n) ? tracklets.n : 0; i < n; i++)
            keep_row(frame, table, (int32_t[]){from[i], to[i]}, 2, 0, NULL);
        return;
    }
    hr_ordered_pairs cells = hr_its_view_pairs(frame->stream, graph->cells, tracklets.n);
    if (table == HR_ITS_CELLS) {
        const float *state = HR_VIEW(frame->stream, graph->states, (size_t)cells.n * HR_ITS_STATE_FLOATS);
        const int32_t *levels = HR_VIEW(frame->stream, graph->levels, cells.n);
        for (int32_t i = 0, n = reserve(frame, table, cells.n) ? cells.n : 0; i < n;
             i++, state += HR_ITS_STATE_FLOATS) {
            int32_t a = cells.inner[i], b = cells.outer[i];
            if (levels[i])
                keep_row(frame, table, (int32_t[]){from[a], to[a], to[b]}, 3, state[HR_ITS_AT_CHI2], state);
        }
        return;
    }
    const int32_t *inner = HR_VIEW(frame->stream, graph->links.inner, graph->links.n);
    const int32_t *outer = HR_VIEW(frame->stream, graph->links.outer, graph->links.n);
    for (int32_t i = 0, n = reserve(frame, table, graph->links.n) ? graph->links.n : 0; i < n; i++)
        if (outer[i] >= 0) {
            int32_t a = cells.inner[inner[i]], b = cells.outer[outer[i]];
            keep_row(frame, table, (int32_t[]){from[a], to[a], from[b], to[b]}, 4, 0, NULL);
        }
}

static void keep_roads_or_fits(hr_its_frame *frame, int table)
{
    hr_its_candidates from = table == HR_ITS_FITS ? frame->args.fits : frame->args.roads;
    size_t length = (size_t)frame->args.pass.length;
    size_t width = table == HR_ITS_FITS ? HR_ITS_FIT_FLOATS : HR_ITS_SEED_FLOATS;
    const int32_t *slots = HR_VIEW(frame->stream, from.slots, (size_t)from.n * length);
    const float *states = HR_VIEW(frame->stream, from.states, (size_t)from.n * width);
    const float *chi2 = HR_VIEW(frame->stream, from.chi2, from.n);
    for (size_t i = 0, n = reserve(frame, table, from.n) ? (size_t)from.n : 0; i < n; i++)
        if (chi2[i] >= 0)
            keep_row(frame, table, slots + i * length, (int32_t)length, chi2[i], states + i * width);
}

void hr_its_keep_candidates(hr_its_frame *frame, int table)
{
    if (!hr_is_wanted(frame->job, table))
        return;
    if (frame->args.owned_sector.width < HR_ITS_TURN && !frame->exchange->phi)
        frame->exchange->phi = HR_VIEW(frame->stream, frame->args.index.phi, frame->args.index.n);
    if (!hr_stream_status(frame->stream))
        (table < HR_ITS_ROADS ? keep_graph : keep_roads_or_fits)(frame, table);
}

/* Columns of four bytes on the host, like those of a table that is open on the processor. */
static hr_rows open_host_table(hr_its_frame *frame, int table, int64_t n_rows, int64_t n_values)
{
    hr_rows rows = hr_open_rows(frame->stream, frame->job, table, n_rows, n_values);
    char *block = (char *)rows.first_row;
    char *copy = frame->stream->calls ? HR_TAKE_ON_HOST(frame->stream, char, frame->job->block_bytes[table]) : block;
    if (hr_stream_status(frame->stream))
        return (hr_rows){0};
    rows.first_row = (int32_t *)copy;
    for (int32_t e = 0; e <= frame->n_events; e++) /* all in the first: only the vertices are spread over several */
        rows.first_row[e] = e ? rows.n_rows : 0;
    if (rows.first_value)
        rows.first_value = (int32_t *)(copy + ((char *)rows.first_value - block));
    for (int c = 0; c < frame->job->schemas[table].n_columns; c++)
        rows.column[c] = copy + ((char *)rows.column[c] - block);
    return rows;
}

static void upload_table(hr_its_frame *frame, int table, const hr_rows *copy)
{
    if (frame->stream->calls)
        hr_upload(frame->stream, frame->job->tables[table].first_row, copy->first_row, frame->job->block_bytes[table]);
}

static int by_pass(const void *left, const void *right)
{
    const kept_row *a = left, *b = right;
    if (a->pass != b->pass)
        return a->pass - b->pass;
    return a->start != b->start ? a->start - b->start : a->sequence - b->sequence;
}

/* Else a run that goes on from these candidates would give a part of a refused ROF's tracks. */
static void drop_refused(const hr_its_frame *frame, hr_its_kept_rows *kept, size_t bytes, const int32_t *place)
{
    int64_t n = 0;
    for (int64_t i = 0; i < kept->n; i++) {
        const kept_row *row = (const kept_row *)(kept->rows + bytes * (size_t)i);
        bool is_refused = false;
        for (int32_t k = 0; k < row->length; k++)
            is_refused |= frame->rof_state[hr_its_rof_of(place[row->words[k]])] >= HR_ITS_PAST_MEMORY;
        if (!is_refused)
            memmove(kept->rows + bytes * (size_t)n++, row, bytes);
    }
    kept->n = n;
}

/* The order by pass is the same however the frame was sliced. */
static void write_candidates(hr_its_frame *frame, int table)
{
    hr_its_kept_rows *kept = &frame->exchange->kept[table];
    const hr_its_index *index = &frame->args.index;
    hr_its_cluster_rows clusters = {.rows = frame->job->tables[HR_ITS_CLUSTERS]};
    const int32_t *number = clusters.cluster ? HR_VIEW(frame->stream, clusters.cluster, index->n) : NULL;
    const int32_t *row_of = HR_VIEW(frame->stream, index->row, index->n),
                  *place = HR_VIEW(frame->stream, index->place, index->n);
    size_t bytes = row_bytes(frame, table);
    int64_t n_values = 0;
    if (hr_stream_status(frame->stream))
        return;
    drop_refused(frame, kept, bytes, place);
    for (int64_t i = 0; i < kept->n; i++)
        n_values += ((const kept_row *)(kept->rows + bytes * (size_t)i))->length;
    if (kept->n)
        qsort(kept->rows, (size_t)kept->n, bytes, by_pass);
    hr_its_tuple_rows rows = {.rows = open_host_table(frame, table, kept->n, n_values)};
    if (!rows.first_row)
        return;
    rows.first_value[0] = 0;
    for (int32_t i = 0; i < rows.n_rows; i++) {
        const kept_row *from = (const kept_row *)(kept->rows + bytes * (size_t)i);
        rows.rof[i] = frame->rof_numbers[hr_its_rof_of(place[from->words[0]])], rows.iteration[i] = from->iteration;
        rows.first_value[i + 1] = rows.first_value[i] + from->length;
        for (int32_t k = 0; k < from->length; k++)
            rows.hits[rows.first_value[i] + k] = number ? number[row_of[from->words[k]]] : row_of[from->words[k]];
        for (int k = 0; k < count_floats(frame, table); k++)
            memcpy((float *)rows.rows.column[HR_ITS_TUPLE_WIDTH + k] + i,
                   &from->words[frame->args.constants.layers.n + k], sizeof(float));
    }
    upload_table(frame, table, &rows.rows);
}

static void write_vertices(hr_its_frame *frame)
{
    hr_its_vertex_rows rows = {.rows = open_host_table(frame, HR_ITS_VERTICES, frame->n_vertices, 0)};
    for (int32_t e = 0; e < frame->n_events && rows.first_row; e++)
        rows.first_row[e] = frame->first_vertex[frame->events[e].rofs.begin];
    for (int32_t i = 0; i < rows.n_rows; i++) {
        const hr_its_vertex *vertex = &frame->vertices[i];
        rows.rof[i] = frame->rof_numbers[vertex->rof];
        rows.vertex[i] = i - rows.first_row[hr_owner_of(rows.first_row, frame->n_events, i)];
        rows.x[i] = vertex->x, rows.y[i] = vertex->y, rows.z[i] = vertex->z;
        rows.contributors[i] = vertex->contributors, rows.upc[i] = vertex->upc;
    }
    upload_table(frame, HR_ITS_VERTICES, &rows.rows);
}

static void write_refused(hr_its_frame *frame)
{
    int32_t n = 0;
    for (int32_t rof = 0; rof < frame->args.n_rofs; rof++)
        n += frame->rof_state[rof] >= HR_ITS_PAST_MEMORY;
    hr_its_refused_rows rows = {.rows = open_host_table(frame, HR_ITS_REFUSED, n, 0)};
    for (int32_t rof = 0, i = 0; i < rows.n_rows; rof++)
        if (frame->rof_state[rof] >= HR_ITS_PAST_MEMORY) {
            rows.rof[i] = frame->rof_numbers[rof], rows.limit[i] = frame->rof_state[rof] - HR_ITS_PAST_MEMORY;
            rows.n_clusters[i++] = frame->first_slot[rof + 1] - frame->first_slot[rof];
        }
    upload_table(frame, HR_ITS_REFUSED, &rows.rows);
}

void hr_its_write_tables(hr_its_frame *frame)
{
    if (hr_is_wanted(frame->job, HR_ITS_VERTICES))
        write_vertices(frame);
    for (int table = HR_ITS_TRACKLETS; table <= HR_ITS_FITS; table++)
        if (hr_is_wanted(frame->job, table))
            write_candidates(frame, table);
    if (hr_is_wanted(frame->job, HR_ITS_REFUSED))
        write_refused(frame);
}

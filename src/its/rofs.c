/* Gives the ROFs of a batch's time frames their places, so that a frame costs by its clusters and not by its span of
 * numbers, and masks those that the options leave out. */
#include "its/exchange.h"

#include <stdlib.h>
#include <string.h>

int32_t hr_its_find_rof(const hr_its_frame *frame, int32_t number)
{
    const int32_t *found = bsearch(&number, frame->rof_numbers, (size_t)frame->args.n_rofs, sizeof number, hr_by_int32);
    return found ? (int32_t)(found - frame->rof_numbers) : -1;
}

/* Counts the numbers from `first` to `last` within `margin` of a `used` one, and lists them unless `to` is NULL. */
static int32_t list_near(const int32_t *used, size_t n_used, int64_t margin, int64_t first, int64_t last, int32_t *to)
{
    int32_t n = 0;
    for (size_t i = 0; i < n_used && n <= HR_ITS_MAX_ROFS; i++) {
        first = used[i] - margin > first ? used[i] - margin : first;
        for (; first <= used[i] + margin && first <= last; first++, n++)
            if (to)
                to[n] = (int32_t)first;
    }
    return n;
}

/* Rows of a table whose columns all have four bytes. */
static hr_rows rows_of_event(const hr_job *job, int table, hr_rows rows, int32_t event)
{
    if (!hr_is_given(job, table))
        return rows;
    const int32_t *first_row = job->host_first_row[table] + event;
    rows.n_rows = first_row[1] - first_row[0];
    for (int c = 0; c < job->schemas[table].n_columns; c++)
        rows.column[c] = rows.column[c] ? (int32_t *)rows.column[c] + first_row[0] : NULL;
    return rows;
}

static hr_its_frame with_rows_of(const hr_its_frame *batch, int32_t event)
{
    hr_its_frame one = *batch;
    one.clusters.rows = rows_of_event(batch->job, HR_ITS_CLUSTERS, batch->clusters.rows, event);
    one.given_vertices.rows = rows_of_event(batch->job, HR_ITS_VERTICES, batch->given_vertices.rows, event);
    return one;
}

hr_its_frame hr_its_time_frame(const hr_its_frame *batch, int32_t event)
{
    hr_its_frame one = with_rows_of(batch, event);
    hr_its_range rofs = batch->events[event].rofs;
    one.n_events = 1, one.events = NULL, one.beams = NULL;
    one.first_rof = rofs.begin, one.args.n_rofs = rofs.end - rofs.begin;
    one.rof_numbers += rofs.begin, one.rof_state += rofs.begin, one.first_slot += rofs.begin;
    one.n_clusters += (int64_t)rofs.begin * batch->args.constants.layers.n;
    one.first_vertex = batch->first_vertex ? batch->first_vertex + rofs.begin : NULL;
    return one;
}

/* Keeps the ROFs with a cluster or a given vertex, and those within delta_rof of them: so no two come nearer than that.
 * Sets the numbers of the one time frame, and writes the places of its clusters' ROFs, from `start` on. */
static void keep_used_rofs(hr_its_frame *one, hr_its_range span, int32_t start, int32_t *rof_by_row)
{
    size_t n = (size_t)one->clusters.n_rows, more = (size_t)one->given_vertices.n_rows;
    const int32_t *numbers = HR_VIEW(one->stream, one->clusters.rof, n);
    int32_t *used = HR_TAKE_ON_HOST(one->stream, int32_t, n + more), margin = one->args.constants.settings.delta_rof;
    if (hr_stream_status(one->stream))
        return;
    memcpy(used, numbers, sizeof *used * n);
    if (more)
        memcpy(used + n, one->given_vertices.rof, sizeof *used * more);
    qsort(used, n + more, sizeof *used, hr_by_int32);
    one->args.n_rofs = list_near(used, n + more, margin, span.begin, span.end, NULL);
    one->rof_numbers = HR_TAKE_ON_HOST(one->stream, int32_t, one->args.n_rofs);
    if (!one->rof_numbers || one->args.n_rofs > HR_ITS_MAX_ROFS)
        return;
    list_near(used, n + more, margin, span.begin, span.end, one->rof_numbers);
    for (size_t i = 0; i < n; i++)
        used[i] = start + hr_its_find_rof(one, numbers[i]);
    hr_upload(one->stream, rof_by_row, used, sizeof *used * n);
}

void hr_its_list_rofs(hr_its_frame *batch, const hr_its_range *spans, int32_t *rof_by_row)
{
    hr_its_event *events = HR_TAKE_ON_HOST(batch->stream, hr_its_event, batch->n_events);
    int32_t **kept = HR_TAKE_ON_HOST(batch->stream, int32_t *, batch->n_events), n = 0;
    for (int32_t e = 0; e < batch->n_events && !hr_stream_status(batch->stream); e++) {
        hr_its_frame one = with_rows_of(batch, e);
        int32_t width = spans[e].end - spans[e].begin;
        bool is_sparse = width >= hr_min(one.clusters.n_rows / 4 + 256, (int32_t)HR_ITS_MAX_ROFS);
        n += e ? batch->args.constants.settings.delta_rof : 0;
        if (is_sparse)
            keep_used_rofs(&one, spans[e], n, rof_by_row + batch->job->host_first_row[HR_ITS_CLUSTERS][e]);
        events[e] = (hr_its_event){{n, n + (is_sparse ? one.args.n_rofs : width + 1)}, is_sparse ? -1 : spans[e].begin};
        kept[e] = one.rof_numbers, n = events[e].rofs.end;
        if (n > HR_ITS_MAX_ROFS)
            hr_fail(&batch->stream->error, HEPRECO_ERR_MEMORY, "a time frame has over %d ROFs", HR_ITS_MAX_ROFS);
    }
    batch->rof_numbers = HR_TAKE_ON_HOST(batch->stream, int32_t, n);
    batch->rof_state = HR_TAKE_ON_HOST(batch->stream, uint8_t, n);
    if (hr_stream_status(batch->stream))
        return;
    batch->events = events, batch->args.n_rofs = n;
    memset(batch->rof_numbers, 0, sizeof *batch->rof_numbers * (size_t)n);
    memset(batch->rof_state, HR_ITS_MASKED, (size_t)n);
    for (int32_t e = 0; e < batch->n_events; e++)
        for (int32_t rof = events[e].rofs.begin, i = 0; rof < events[e].rofs.end; rof++, i++) {
            batch->rof_numbers[rof] = kept[e] ? kept[e][i] : events[e].first_number + i;
            batch->rof_state[rof] = HR_ITS_ACTIVE;
        }
}

static float estimate_multiplicity(const hr_its_frame *frame, int32_t rof)
{
    int32_t n_layers = frame->args.constants.layers.n;
    float sum = 0, weights = 0;
    for (int32_t layer = 0; layer < n_layers; layer++) {
        float share = frame->config->clusters_per_particle[layer], n = (float)frame->n_clusters[rof * n_layers + layer];
        if (n > 0)
            sum += share, weights += share * share / n;
    }
    return weights > 0 ? sum / weights : 0;
}

void hr_its_mask_by_clusters(hr_its_frame *frame)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    for (int32_t rof = 0; rof < frame->args.n_rofs; rof++) {
        float multiplicity = estimate_multiplicity(frame, rof);
        if (frame->rof_numbers[rof] < settings->first_rof || frame->rof_numbers[rof] > settings->last_rof ||
            multiplicity < settings->min_multiplicity || multiplicity > settings->max_multiplicity)
            frame->rof_state[rof] = HR_ITS_MASKED;
    }
    for (int32_t i = 0; i < frame->config->n_masked; i++) {
        int32_t rof = hr_its_find_rof(frame, frame->config->masked[i]);
        if (rof >= 0)
            frame->rof_state[rof] = HR_ITS_MASKED;
    }
}

int32_t hr_its_mask_by_vertices(hr_its_frame *frame, hr_its_vertex *vertices, int32_t n)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    int32_t kept = 0;
    for (int32_t begin = 0, end = 0; begin < n; begin = end) {
        int32_t rof = vertices[begin].rof;
        bool passes = false;
        for (; end < n && vertices[end].rof == rof; end++)
            passes |= vertices[end].contributors >= settings->min_contributors &&
                      vertices[end].contributors <= settings->max_contributors;
        if (!passes)
            frame->rof_state[rof] = HR_ITS_MASKED;
        for (int32_t v = begin; v < end && frame->rof_state[rof] == HR_ITS_ACTIVE; v++)
            vertices[kept++] = vertices[v];
    }
    return kept;
}

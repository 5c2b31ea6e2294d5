/* Chooses the ROFs for which a frame keeps tables, so that it costs by its clusters and not by its span of numbers. */
#include "its/exchange.h"

#include <stdlib.h>
#include <string.h>

static int by_value(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

int32_t hr_its_find_rof(const hr_its_frame *frame, int32_t number)
{
    const int32_t *found = bsearch(&number, frame->rof_numbers, (size_t)frame->args.n_rofs, sizeof number, by_value);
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

/* Those with a cluster or a given vertex, and those within delta_rof of them: so no two come nearer than that. */
static void keep_used_rofs(hr_its_frame *frame, int32_t first, int32_t last)
{
    hr_its_cluster_rows clusters = {.rows = frame->job->tables[HR_ITS_CLUSTERS]};
    hr_its_vertex_rows vertices = {.rows = frame->job->tables[HR_ITS_VERTICES]};
    size_t n = (size_t)clusters.n_rows, more = hr_is_given(frame->job, HR_ITS_VERTICES) ? (size_t)vertices.n_rows : 0;
    const int32_t *numbers = HR_ITS_VIEW(frame, clusters.rof, n);
    const int32_t *others = more ? HR_ITS_VIEW(frame, vertices.rof, more) : NULL;
    int32_t *used = HR_ITS_ON_HOST(frame, int32_t, n + more), margin = frame->args.constants.settings.delta_rof;
    if (hr_stream_status(frame->stream))
        return;
    memcpy(used, numbers, sizeof *used * n);
    if (others)
        memcpy(used + n, others, sizeof *used * more);
    qsort(used, n + more, sizeof *used, by_value);
    frame->args.n_rofs = list_near(used, n + more, margin, first, last, NULL);
    if (frame->args.n_rofs > HR_ITS_MAX_ROFS)
        hr_fail(&frame->stream->error, HEPRECO_ERR_MEMORY, "a time frame has over %d ROFs", HR_ITS_MAX_ROFS);
    frame->rof_numbers = HR_ITS_ON_HOST(frame, int32_t, frame->args.n_rofs);
    if (hr_stream_status(frame->stream))
        return;
    list_near(used, n + more, margin, first, last, frame->rof_numbers);
    for (size_t i = 0; i < n; i++)
        used[i] = hr_its_find_rof(frame, numbers[i]);
    frame->rof_by_row = hr_its_share(frame->stream, used, sizeof *used * n);
    frame->first_rof = 0;
}

void hr_its_list_rofs(hr_its_frame *frame, int32_t first, int32_t last)
{
    hr_its_cluster_rows clusters = {.rows = frame->job->tables[HR_ITS_CLUSTERS]};
    if (last - first >= hr_min(clusters.n_rows / 4 + 256, (int32_t)HR_ITS_MAX_ROFS)) {
        keep_used_rofs(frame, first, last);
        return;
    }
    frame->rof_by_row = clusters.rof, frame->first_rof = first, frame->args.n_rofs = last - first + 1;
    frame->rof_numbers = HR_ITS_ON_HOST(frame, int32_t, frame->args.n_rofs);
    for (int32_t rof = 0; frame->rof_numbers && rof < frame->args.n_rofs; rof++)
        frame->rof_numbers[rof] = first + rof;
}

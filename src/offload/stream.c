#include "offload/stream.h"

#include <omp.h>
#include <string.h>

void *hr_take_from(hr_stream *stream, hr_arena *arena, size_t bytes)
{
    if (hr_stream_status(stream))
        return NULL;
    void *memory = hr_arena_take(arena, bytes);
    if (!memory)
        hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "out of %s memory, asking for %zu bytes",
                arena == &stream->work && stream->calls ? "device" : "host", bytes);
    return memory;
}

void *hr_take(hr_stream *stream, size_t bytes) { return hr_take_from(stream, &stream->work, bytes); }

void hr_copy(hr_stream *stream, void *to, int to_device, const void *from, int from_device, size_t bytes)
{
    if (hr_stream_status(stream) || bytes == 0)
        return;
    if (to_device == HEPRECO_HOST && from_device == HEPRECO_HOST)
        memcpy(to, from, bytes);
    else if (!stream->calls->copy(to, to_device, from, from_device, bytes))
        hr_fail(&stream->error, HEPRECO_ERR_DEVICE, "device %d failed to copy %zu bytes", stream->device, bytes);
}

void hr_upload(hr_stream *stream, void *to, const void *from, size_t bytes)
{
    hr_copy(stream, to, stream->device, from, HEPRECO_HOST, bytes);
}

void hr_download(hr_stream *stream, void *to, const void *from, size_t bytes)
{
    hr_copy(stream, to, HEPRECO_HOST, from, stream->device, bytes);
    if (hr_stream_status(stream) && to)
        memset(to, 0, bytes);
}

const void *hr_view(hr_stream *stream, const void *array, size_t bytes)
{
    if (stream->calls) {
        void *copy = hr_take_from(stream, &stream->staging, bytes);
        hr_download(stream, copy, array, bytes);
        array = copy;
    }
    return hr_stream_status(stream) ? NULL : array;
}

void *hr_share(hr_stream *stream, const void *array, size_t bytes)
{
    void *copy = hr_take(stream, bytes);
    hr_upload(stream, copy, array, bytes);
    return copy;
}

void hr_open_workspaces(hr_stream *stream, int32_t count, size_t least_bytes, uint64_t *fault_codes)
{
    size_t bytes = hr_padded(stream->workspace_bytes > least_bytes ? stream->workspace_bytes : least_bytes);
    size_t n_meetings = stream->calls && count <= HR_MOST_WIDE_TEAMS ? (size_t)count : 0;
    size_t use_bytes = sizeof(hr_workspace_use) * (size_t)count + sizeof(hr_meeting) * n_meetings;
    hr_workspace_use *empty = hr_take_from(stream, &stream->staging, use_bytes), *use = hr_take(stream, use_bytes);
    stream->workspaces = (hr_workspaces){.bytes = bytes, .count = count, .fault_codes = fault_codes, .use = use};
    stream->workspaces.memory = hr_take(stream, bytes * (size_t)count);
    if (empty)
        hr_upload(stream, use, memset(empty, 0, use_bytes), use_bytes);
}

hepreco_status hr_check_workspaces(hr_stream *stream)
{
    const hr_workspaces *workspaces = &stream->workspaces;
    const hr_workspace_use *use = hr_view(stream, workspaces->use, sizeof *use * (size_t)workspaces->count);
    HR_TRY(hr_stream_status(stream));
    size_t needed = 0;
    for (int32_t i = 0; i < workspaces->count; i++)
        needed = use[i].needed > needed ? use[i].needed : needed;
    if (needed > workspaces->bytes) {
        stream->workspace_bytes = needed + needed / 2;
        stream->wants_retry = true;
        return hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "an event needs at least %zu bytes", needed);
    }
    if (needed < stream->workspace_bytes / 8) /* one huge event must not make all later batches small */
        stream->workspace_bytes -= stream->workspace_bytes / 4;
    return HEPRECO_OK;
}

void hr_add_time(hr_timer *timer, const char *step, double seconds)
{
    int i = 0;
    while (i < timer->n_steps && strcmp(timer->name[i], step) != 0)
        i++;
    if (i == HR_MAX_STEPS)
        i--;
    if (i == timer->n_steps) {
        timer->name[timer->n_steps++] = step;
        timer->seconds[i] = 0;
    }
    timer->seconds[i] += seconds;
}

void hr_lap(hr_stream *stream, const char *step)
{
    double now = omp_get_wtime();
    hr_add_time(&stream->timer, step, now - stream->timer.last);
    stream->timer.last = now;
}

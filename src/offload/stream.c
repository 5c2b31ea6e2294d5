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

void hr_copy_past_caches(void *to, const void *from, size_t bytes)
{
    size_t done = 0;
#ifdef __clang__
    enum { BYTES_AHEAD = 4096 }; /* processors do not prefetch across pages by themselves */
    typedef char cache_line __attribute__((vector_size(HR_ALIGNMENT)));
    for (cache_line line; done + BYTES_AHEAD < bytes; done += sizeof line) {
        __builtin_prefetch((const char *)from + done + BYTES_AHEAD, 0, 2);
        memcpy(&line, (const char *)from + done, sizeof line);
        __builtin_nontemporal_store(line, (cache_line *)((char *)to + done));
    }
#pragma omp flush
#endif
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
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

/* The uses, meetings and records are one block, since each copy to or from a GPU takes some 10 us. */
void *hr_open_workspaces(hr_stream *stream, int32_t count, size_t least_bytes, size_t record_bytes,
                         uint64_t *fault_codes)
{
    size_t bytes = hr_padded(stream->workspace_bytes > least_bytes ? stream->workspace_bytes : least_bytes);
    size_t n = (size_t)count, n_meetings = stream->calls && count <= HR_MOST_WIDE_TEAMS ? n : 0;
    size_t start = hr_padded(sizeof(hr_workspace_use) * n + sizeof(hr_meeting) * n_meetings),
           end = start + record_bytes * n;
    char *empty = hr_take_from(stream, &stream->staging, end), *block = hr_take(stream, end);
    stream->workspaces =
        (hr_workspaces){hr_take(stream, bytes * n), bytes, (hr_workspace_use *)block, fault_codes, count, start, end};
    if (hr_stream_status(stream))
        return NULL;
    hr_upload(stream, block, memset(empty, 0, end), end);
    return block + start;
}

const void *hr_check_workspaces(hr_stream *stream)
{
    const hr_workspaces *workspaces = &stream->workspaces;
    const hr_workspace_use *use = hr_view(stream, workspaces->use, workspaces->records_end);
    if (!use)
        return NULL;
    size_t needed = 0;
    for (int32_t i = 0; i < workspaces->count; i++)
        needed = use[i].needed > needed ? use[i].needed : needed;
    if (needed > workspaces->bytes) {
        stream->workspace_bytes = needed + needed / 2;
        stream->wants_retry = true;
        hr_fail(&stream->error, HEPRECO_ERR_MEMORY, "an event needs at least %zu bytes", needed);
        return NULL;
    }
    if (needed < stream->workspace_bytes / 8) /* one huge event must not make all later batches small */
        stream->workspace_bytes -= stream->workspace_bytes / 4;
    return (const char *)use + workspaces->records_start;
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

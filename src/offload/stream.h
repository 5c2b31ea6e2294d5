/* A stream is one host thread's line of work: its memory, its copies and its launches, on the CPU or on a device.
 * After a failure it ignores launches and downloads zeros, so a stage may look at the status once, at its end. */
#ifndef HR_STREAM_H
#define HR_STREAM_H

#include "core/arena.h"
#include "core/error.h"
#include "offload/pacing.h"

/* What the device module offers beside its stages. A device's number is OpenMP's. */
typedef struct {
    int (*count)(void);
    bool (*works)(int device);
    void (*poll_while_waiting)(int device);          /* for the whole process */
    hepreco_allocate_fn *allocate, *allocate_pinned; /* pinned: on the host, for quick copies to that device */
    hepreco_release_fn *release, *release_pinned;
    bool (*copy)(void *to, int to_device, const void *from, int from_device, size_t bytes);
} hr_device_calls;

/* Each event or module of a team launch has a workspace of its own, which lasts from one launch to the next. */
typedef struct {
    size_t used, needed;
} hr_workspace_use;

/* In a launch whose teams span several thread blocks: about one block for each multiprocessor, and four for a team. */
enum { HR_MAX_BLOCKS = 128, HR_MOST_WIDE_TEAMS = HR_MAX_BLOCKS / 4 };

/* Where the thread blocks of one team meet: see blocks.h. The first four numbers are 0 between launches. */
typedef struct {
    uint32_t entered, n_blocks, arrived, left, counter;
    int64_t sums[2][HR_MAX_BLOCKS];
} hr_meeting;

typedef struct {
    char *memory;
    size_t bytes; /* of each */
    hr_workspace_use *use;
    uint64_t *fault_codes; /* NULL, or one for each */
    int32_t count;
    size_t records_start, records_end; /* in bytes from `use` */
} hr_workspaces;

/* On a device, up to HR_MOST_WIDE_TEAMS workspaces also have a meeting each. */
static inline hr_meeting *hr_meetings_of(hr_workspaces workspaces)
{
    return (hr_meeting *)(workspaces.use + workspaces.count);
}

enum { HR_MAX_STEPS = 32 };

typedef struct {
    int n_steps;
    const char *name[HR_MAX_STEPS];
    double seconds[HR_MAX_STEPS], last;
} hr_timer;

typedef struct {
    const hr_device_calls *calls; /* NULL on the CPU */
    int device;                   /* HEPRECO_HOST on the CPU */
    const void *config;           /* the chain's constants, for that device */
    int threads;                  /* CPU threads that share each launch */
    int copiers;                  /* CPU threads that share a large copy of input */
    int n_at_work;                /* streams that launch on its device at the same time, itself included */
    int teams, team_size;         /* the user's choice for a device; 0 leaves it to the launch */
    int32_t busy_threads;         /* the work of one item of the next launches, in threads of a GPU; or 0 */
    hr_arena work;                /* on the processor; cleared before each batch */
    hr_arena staging;             /* on the host, pinned for a device; cleared before each batch */
    hr_arena kept;                /* outputs; cleared before each run */
    hr_arena notes;               /* about the outputs, on the host; cleared before each run */
    hr_workspaces workspaces;
    size_t workspace_bytes; /* what recent batches needed */
    bool wants_retry;       /* the workspaces were too small: the batch runs again */
    bool is_alone;          /* no other stream holds memory, so a failure for want of it is final */
    hr_pacing pacing;
    hr_timer timer;
    hr_error error;
} hr_stream;

static inline hepreco_status hr_stream_status(const hr_stream *stream) { return stream->error.status; }

/* Memory on the stream's processor until the batch ends, or until hr_arena_rewind on `work`. Padded, not cleared. */
void *hr_take(hr_stream *stream, size_t bytes);
#define HR_TAKE(stream, type, n) ((type *)hr_take(stream, sizeof(type) * (size_t)(n)))

/* The same from any of the stream's arenas. */
void *hr_take_from(hr_stream *stream, hr_arena *arena, size_t bytes);

/* Host memory until the batch ends. */
#define HR_TAKE_ON_HOST(stream, type, n) ((type *)hr_take_from(stream, &(stream)->staging, sizeof(type) * (size_t)(n)))

void hr_copy(hr_stream *stream, void *to, int to_device, const void *from, int from_device, size_t bytes);
void hr_upload(hr_stream *stream, void *to, const void *from, size_t bytes);
void hr_download(hr_stream *stream, void *to, const void *from, size_t bytes);

/* memcpy for much data that only a device will read: it need not fetch what it overwrites. `to` is from an arena. */
void hr_copy_past_caches(void *to, const void *from, size_t bytes);

/* An array of the processor as the host can read it: itself on the CPU, else a copy. NULL after a failure. */
const void *hr_view(hr_stream *stream, const void *array, size_t bytes);
#define HR_VIEW(stream, array, n) ((__typeof__(array))hr_view(stream, array, sizeof *(array) * (size_t)(n)))

/* The reverse: a copy of a host's array on the processor, until the batch ends. */
void *hr_share(hr_stream *stream, const void *array, size_t bytes);
#define HR_SHARE(stream, array, n) hr_share(stream, array, sizeof *(array) * (size_t)(n))

/* Gives each of `count` items of the following team launches an empty workspace of at least `least_bytes`, and returns
 * an array with a cleared record for each. If the items are the job's events, `fault_codes` is the job's; else NULL. */
void *hr_open_workspaces(hr_stream *stream, int32_t count, size_t least_bytes, size_t record_bytes,
                         uint64_t *fault_codes);

/* Call this before the host relies on what teams computed. It returns the records, for the host to read. If a workspace
 * overflowed, the stream fails and this is NULL; the batch then runs again with larger ones. */
const void *hr_check_workspaces(hr_stream *stream);

/* Adds the time since the last call to the step of that name, a string literal. */
void hr_lap(hr_stream *stream, const char *step);
void hr_add_time(hr_timer *timer, const char *step, double seconds);

#endif

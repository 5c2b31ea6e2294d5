/* What the pixel stages share. A team works on each event, in one launch for each stage. */
#ifndef HR_PIXEL_STAGE_H
#define HR_PIXEL_STAGE_H

#include "offload/launch.h"
#include "offload/runs.h"
#include "pixel/event.h"
#include "pixel/faults.h"
#include "pixel/stages.h"

/* The argument of every kernel. */
typedef struct {
    hr_pixel_config config;
    hr_pixel_event *events; /* cleared at the start; for hr_event */
    uint32_t wanted;        /* a bit for each table that will be written */
    union {                 /* the table that this launch reads or writes */
        hr_rows rows;
        hr_raw_rows raw;
        hr_error_rows errors;
        hr_digi_rows digis;
        hr_cluster_rows clusters;
        hr_hit_rows hits;
        hr_doublet_rows doublets;
        hr_connection_rows connections;
        hr_tuple_rows tuples;
        hr_fit_rows fits;
        hr_track_rows tracks;
        hr_vertex_rows vertices;
    };
} hr_pixel_args;

HR_INLINE hr_pixel_event *hr_event(const hr_pixel_args *args, int32_t e)
{
    return (hr_pixel_event *)hr_in_main_memory(args->events) + e;
}

/* A connection or a tuple takes memory, so it counts as this many candidates. */
enum { HR_WORK_OF_AN_OBJECT = 64 };

/* Refuses the event if its candidates are too many. All threads call it, with the same number. */
HR_INLINE void hr_count_work(hr_team *team, const hr_pixel_args *args, int64_t work)
{
    hr_limit_work(team, work, args->config.settings.max_work, HR_TOO_MUCH_WORK);
}

/* Opens the job's wanted tables, once the stages have run. A kernel then fills the columns of each, and first_value of
 * each row (the last, closing one is done), for every event that is not stopped. */
void HR_NAME(hr_open_pixel_tables)(hr_stream *stream, hr_job *job, const hr_pixel_args *args);

/* A stage's three steps: read its table from args->rows, or compute it; and write it to args->rows. */
typedef void hr_pixel_step(hr_stream *stream, const hr_pixel_args *args, int32_t n_events);

/* Defines such a step as one launch of offload/launch.h, with that launch's last arguments. */
#define HR_PIXEL_STEP(name, launch, kernel, ...)                                                                       \
    void HR_NAME(name)(hr_stream * stream, const hr_pixel_args *args, int32_t n_events)                                \
    {                                                                                                                  \
        launch(stream, kernel, args, n_events, __VA_ARGS__);                                                           \
    }

#define HR_DECLARE_PIXEL_STAGE(table, function, ...) hr_pixel_step HR_NAME(function);
HR_PIXEL_STAGES(HR_DECLARE_PIXEL_STAGE)
hr_pixel_step HR_NAME(hr_bin_hits);

/* From the written table of tracks, after all stages. */
hepreco_status HR_NAME(hr_fit_adaptive_vertices)(hr_stream *stream, hr_job *job, const hr_pixel_settings *settings);

/* These are in tables/. */
hr_pixel_step HR_NAME(hr_read_digis), HR_NAME(hr_write_digis), HR_NAME(hr_write_errors);
hr_pixel_step HR_NAME(hr_read_clusters), HR_NAME(hr_write_clusters);
hr_pixel_step HR_NAME(hr_read_hits), HR_NAME(hr_write_hits);
hr_pixel_step HR_NAME(hr_read_doublets), HR_NAME(hr_write_doublets);
hr_pixel_step HR_NAME(hr_read_connections), HR_NAME(hr_write_connections);
hr_pixel_step HR_NAME(hr_read_tuples), HR_NAME(hr_write_tuples);
hr_pixel_step HR_NAME(hr_read_fits), HR_NAME(hr_write_fits);
hr_pixel_step HR_NAME(hr_read_tracks), HR_NAME(hr_write_tracks), HR_NAME(hr_write_vertices);

#endif

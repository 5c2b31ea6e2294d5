/* Primary vertices in three dimensions, from the tracks of any chain. */
#ifndef HR_VERTEX_FIT_H
#define HR_VERTEX_FIT_H

#include "offload/job.h"
#include "offload/variant.h"
#include "physics/vertex_tables.h"

typedef struct {
    bool beam_constraint;
    float max_chi2, max_error, separation;
    int32_t min_tracks;
} hr_vertex_fit_settings;

/* Entries for a chain's list of options, whose settings have a hr_vertex_fit_settings at that offset. */
#define HR_VERTEX_FIT_OPTION(at, key, name, type, ...)                                                                 \
    {key, type, (at) + offsetof(hr_vertex_fit_settings, name), __VA_ARGS__}
#define HR_VERTEX_FIT_OPTIONS(at)                                                                                      \
    HR_VERTEX_FIT_OPTION(at, "adaptive_beam_constraint", beam_constraint, HR_FLAG, "true", "",                         \
                         "the beam is a measurement of each vertex's x and y", 0, 0),                                  \
        HR_VERTEX_FIT_OPTION(at, "adaptive_chi2", max_chi2, HR_FLOAT, "16", "",                                        \
                             "of a track to a lone vertex, where its weight falls to a half", 1, 100),                 \
        HR_VERTEX_FIT_OPTION(at, "adaptive_max_error", max_error, HR_FLOAT, "0.1", "cm",                               \
                             "a track with a larger error in z joins a vertex but founds none", 1e-4, 10),             \
        HR_VERTEX_FIT_OPTION(at, "adaptive_separation", separation, HR_FLOAT, "0.012", "cm",                           \
                             "in z, the least between the vertices' first positions", 1e-4, 1e3),                      \
        HR_VERTEX_FIT_OPTION(at, "adaptive_min_tracks", min_tracks, HR_INT, "2", "tracks", "of a vertex", 2, 1e6)

/* Tracks at their closest approach to the beam, which is (x + tip sin phi, y - tip cos phi, zip). */
typedef struct {
    int32_t n_events, n_tracks;
    const int32_t *first_track; /* by event, and one more */
    const float *phi, *tip, *zip, *cot_theta, *q_over_pt, *var_tip, *var_zip;
    const float *cov_tip_zip;   /* may be NULL */
    const int32_t *is_left_out; /* may be NULL */
    float beam_x, beam_y, beam_sigma;
} hr_vertex_input;

typedef struct {
    float at[3], covariance[6]; /* xx, xy, yy, xz, yz, zz */
    float chi2, ndf, sum_pt2;
    int32_t n_tracks;
} hr_vertex;

/* A track's nearest vertex, whether it belongs to it or not, gives its weight and its impact parameters. */
typedef struct {
    int32_t vertex; /* -1 unless the weight is above a half */
    float weight, tip, zip;
} hr_vertex_link;

/* On the processor, in the stream's working memory. */
typedef struct {
    int32_t *n_vertices;   /* by event, with room for one more */
    hr_vertex *vertices;   /* an event's, by rising z, start at the place of its first track */
    hr_vertex_link *links; /* by track */
} hr_vertex_output;

hr_vertex_output HR_NAME(hr_fit_vertices)(hr_stream *stream, const hr_vertex_input *input,
                                          const hr_vertex_fit_settings *settings);

/* A part of an event whose tracks are fitted on their own, about its own beam. */
typedef struct {
    int32_t event, rof;
    float beam_x, beam_y;
} hr_vertex_rof;

/* Where the fit's results go. The pointers are the processor's. */
typedef struct {
    int table;               /* of the vertices */
    const int32_t *number;   /* by track; NULL if they count from 0 in each event */
    int32_t *track, *vertex; /* these five by track; NULL if not wanted, the last four together */
    float *weight, *tip, *zip;
    const hr_vertex_rof *rofs; /* NULL, unless the input's "events" are ROFs */
    const int32_t *first_rof;  /* then by event, and one more */
} hr_vertex_listing;

/* Opens the table of links, with a row for each track, and points the listing to its columns. */
static inline void hr_open_vertex_links(hr_stream *stream, hr_job *job, int table, const hr_rows *tracks,
                                        hr_vertex_listing *listing)
{
    hr_vertex_link_rows links = {.rows = hr_open_rows(stream, job, table, tracks->n_rows, 0)};
    hr_copy(stream, links.first_row, stream->device, tracks->first_row, stream->device,
            sizeof(int32_t) * ((size_t)job->n_events + 1));
    listing->track = links.track, listing->vertex = links.vertex;
    listing->weight = links.weight, listing->tip = links.tip, listing->zip = links.zip;
}

/* Fits the vertices, and writes their table and the tracks' links. */
void HR_NAME(hr_write_fitted_vertices)(hr_stream *stream, hr_job *job, const hr_vertex_input *input,
                                       const hr_vertex_fit_settings *settings, const hr_vertex_listing *listing);

#endif

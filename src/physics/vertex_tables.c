/* From the adaptive fit to the table of vertices and the tracks' links. A part is an event, or one of its ROFs. */
#include "offload/offsets.h"
#include "physics/vertex_fit.h"

typedef struct {
    hr_vertex_output found; /* its n_vertices becomes each part's first vertex */
    hr_vertex_listing to;
    hr_fitted_vertex_rows out;
    const int32_t *first_track; /* by part */
    int32_t *first_value;       /* by part */
} listing_args;

HR_INLINE void count_members(const listing_args *args, int32_t part)
{
    int32_t sum = 0;
    for (int32_t k = 0; k < args->found.n_vertices[part]; k++)
        sum += args->found.vertices[args->first_track[part] + k].n_tracks;
    args->first_value[part] = sum;
}

HR_INLINE void find_first_row(const listing_args *args, int32_t event)
{
    args->out.first_row[event] = args->found.n_vertices[args->to.rofs ? args->to.first_rof[event] : event];
    if (event == 0)
        args->out.first_value[0] = 0;
}

HR_INLINE void list_vertices(const hr_team *team, const listing_args *args, int32_t part)
{
    const hr_fitted_vertex_rows *out = &args->out;
    const hr_vertex_listing *to = &args->to;
    int32_t begin = args->first_track[part], end = args->first_track[part + 1];
    int32_t first = args->found.n_vertices[part], n = args->found.n_vertices[part + 1] - first;
    int32_t first_part = to->rofs ? to->first_rof[to->rofs[part].event] : part; /* of this event */
    int32_t first_number = first - args->found.n_vertices[first_part], first_track = args->first_track[first_part];
    HR_FOR (team, k, n) {
        const hr_vertex *vertex = &args->found.vertices[begin + k];
        float *const columns[] = {out->x,     out->y,      out->z,      out->var_x, out->cov_xy,
                                  out->var_y, out->cov_xz, out->cov_yz, out->var_z};
        HR_EACH (i, 3)
            columns[i][first + k] = vertex->at[i];
        HR_EACH (i, 6)
            columns[3 + i][first + k] = vertex->covariance[i];
        out->vertex[first + k] = first_number + k;
        out->n_tracks[first + k] = vertex->n_tracks;
        out->sum_pt2[first + k] = vertex->sum_pt2;
        out->chi2[first + k] = vertex->chi2;
        out->ndf[first + k] = vertex->ndf;
        if (to->rofs) {
            out->rof[first + k] = to->rofs[part].rof;
            out->x[first + k] += to->rofs[part].beam_x;
            out->y[first + k] += to->rofs[part].beam_y;
        }
    }
    HR_FOR_RANGE (team, i, begin, to->vertex ? end : begin) {
        hr_vertex_link link = args->found.links[i];
        if (to->track)
            to->track[i] = to->number ? to->number[i] : i - first_track;
        to->vertex[i] = link.vertex < 0 ? link.vertex : first_number + link.vertex;
        to->weight[i] = link.weight;
        to->tip[i] = link.tip;
        to->zip[i] = link.zip;
    }
    if (team->rank != 0)
        return;
    int32_t *cursor = out->first_value + first + 1; /* each runs to the start of the next vertex's list */
    for (int32_t k = 0, value = args->first_value[part]; k < n; value += args->found.vertices[begin + k++].n_tracks)
        cursor[k] = value;
    for (int32_t i = begin; i < end; i++)
        if (args->found.links[i].vertex >= 0)
            out->tracks[cursor[args->found.links[i].vertex]++] = to->number ? to->number[i] : i - first_track;
}

void HR_NAME(hr_write_fitted_vertices)(hr_stream *stream, hr_job *job, const hr_vertex_input *input,
                                       const hr_vertex_fit_settings *settings, const hr_vertex_listing *listing)
{
    int32_t n_parts = input->n_events;
    listing_args args = {
        .found = HR_NAME(hr_fit_vertices)(stream, input, settings), .to = *listing, .first_track = input->first_track};
    args.first_value = HR_TAKE(stream, int32_t, n_parts + 1);
    HR_RUN_FLAT(stream, count_members, &args, n_parts);
    int64_t n_vertices = HR_NAME(hr_offsets)(stream, args.found.n_vertices, n_parts);
    int64_t n_members = HR_NAME(hr_offsets)(stream, args.first_value, n_parts);
    args.out.rows = hr_open_rows(stream, job, listing->table, n_vertices, n_members);
    HR_RUN_FLAT(stream, find_first_row, &args, job->n_events + 1);
    HR_RUN_TEAMS(stream, list_vertices, &args, n_parts, 256);
}

/* The stage "vertices". Reads the clusters of the three inner layers; writes each ROF's vertices, and places the beam.
 * Straight lines through three clusters (kernels/lines.c) are grouped where they meet (kernels/groups.c), for the whole
 * batch at once. The groups are then judged on the host, since each ROF's vertices move the beam for the next. */
#include "its/vertexer.h"

#include <stdlib.h>
#include <string.h>

static hr_its_groups find_groups(hr_its_frame *frame, hr_its_point axis, const hr_its_vertexer_pass *cuts)
{
    hr_mark mark = hr_arena_mark(&frame->stream->work);
    hr_its_lines lines = HR_NAME(hr_its_find_lines)(frame, axis, cuts);
    hr_its_groups groups = HR_NAME(hr_its_group_lines)(frame, &lines);
    hr_arena_rewind(&frame->stream->work, mark);
    return groups;
}

/* Whether one of the vertices from `first` on is near in z, and has ten times the lines. */
static bool is_satellite(const hr_its_vertices *found, int32_t first, const hr_its_group *group, float separation)
{
    for (int32_t v = first; v < found->n; v++)
        if (found->at[v].contributors / 10 >= group->n_lines && hr_abs(found->at[v].z - group->z) < separation)
            return true;
    return false;
}

/* The cuts that make vertices of one ROF's groups, which come by falling size. */
static void select_vertices(const hr_its_constants *constants, hr_its_groups groups, bool upc, hr_its_vertices *found)
{
    const hr_its_settings *settings = &constants->settings;
    const hr_its_vertexer_pass *cuts = upc ? &settings->upc_vertexer : &settings->vertexer;
    float line_width = 0.01f, max_z = 25; /* cm */
    if (settings->mend_vertexer)
        line_width = settings->pair_cut / 4, max_z = hr_max(max_z, constants->layers.half_length[0]);
    float width2 = cuts->radius * cuts->radius + line_width * line_width;
    float max_distance2 = hr_min(cuts->n_sigma * cuts->n_sigma * width2, 1.98f);
    int32_t first = found->n, n_lines = 0;
    for (int32_t i = 0; i < groups.n; i++)
        n_lines += groups.at[i].n_lines;
    float least_lines = settings->vertex_min_share * (float)n_lines; /* in a full ROF a few lines meet by chance */
    for (int32_t i = 0; i < groups.n && (float)groups.at[i].n_lines >= least_lines; i++) {
        const hr_its_group *group = &groups.at[i];
        float dx = group->x - found->beam.x, dy = group->y - found->beam.y, distance2 = dx * dx + dy * dy;
        if (found->n > first && group->n_lines < settings->low_contributors &&
            !(distance2 < settings->low_distance * settings->low_distance)) {
            i += !settings->mend_vertexer; /* O2 drops the next one unseen */
        } else if (distance2 < max_distance2 && hr_abs(group->z) < max_z &&
                   !is_satellite(found, first, group, settings->vertex_separation)) {
            found->at[found->n] = (hr_its_vertex){
                group->rof - groups.first_rof, found->n, group->n_lines, upc, group->x, group->y, group->z, 0};
            found->n++;
        }
    }
    for (int32_t v = first; v < found->n && settings->beam != HR_ITS_BEAM_FIXED; v++)
        hr_its_move_beam(found, &found->at[v]);
}

/* Takes from the front of the groups those of the ROFs before `end`. */
static hr_its_groups take_groups(hr_its_groups *groups, int32_t end)
{
    hr_its_groups taken = {groups->at, 0, groups->first_rof};
    for (; groups->n > 0 && groups->at->rof < end; groups->at++, groups->n--)
        taken.n++;
    return taken;
}

static hr_its_vertices add_vertices(hr_its_frame *frame, hr_its_vertices found, hr_its_groups groups, bool upc)
{
    hr_its_vertex *all = HR_TAKE_ON_HOST(frame->stream, hr_its_vertex, found.n + groups.n);
    if (all && found.n)
        memcpy(all, found.at, sizeof *all * (size_t)found.n);
    found.at = all, found.n = all ? found.n : 0;
    while (all && groups.n)
        select_vertices(&frame->args.constants, take_groups(&groups, groups.at->rof + 1), upc, &found);
    return found;
}

hr_its_vertices HR_NAME(hr_its_search_about)(hr_its_frame *frame, hr_its_point axis)
{
    hr_its_groups groups = find_groups(frame, axis, &frame->args.constants.settings.vertexer);
    return add_vertices(frame, (hr_its_vertices){.axis = axis, .beam = axis}, groups, false);
}

hr_its_vertices HR_NAME(hr_its_search_further)(hr_its_frame *frame, hr_its_vertices first)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    bool seeks_beam = settings->find_beam && settings->beam != HR_ITS_BEAM_FIXED;
    hr_its_vertices found = seeks_beam ? HR_NAME(hr_its_follow_beam)(frame, first) : first;
    hr_its_frame rest = *frame; /* the ROFs without a vertex, for ultra-peripheral collisions */
    if (!settings->upc || !(rest.rof_state = HR_TAKE_ON_HOST(frame->stream, uint8_t, frame->args.n_rofs)))
        return found;
    memcpy(rest.rof_state, frame->rof_state, (size_t)frame->args.n_rofs);
    for (int32_t v = 0; v < found.n; v++)
        rest.rof_state[found.at[v].rof] = HR_ITS_MASKED;
    return add_vertices(frame, found, find_groups(&rest, found.beam, &settings->upc_vertexer), true);
}

static bool runs_vertexer(const hr_its_frame *frame)
{
    bool needs_vertices = false;
    for (int32_t i = 0; i < frame->config->n_iterations; i++)
        needs_vertices |= !frame->config->iterations[i].diamond;
    return needs_vertices && hr_is_computed(frame->job, HR_ITS_VERTICES);
}

static bool has_dead_inner_layer(const hr_its_frame *frame)
{
    enum { ALIVE = 30 }; /* clusters on one layer, beside which none on another is no chance */
    int32_t least = INT32_MAX, most = 0;
    for (int32_t layer = 0; layer < 3; layer++) {
        int32_t n = hr_its_count_on_layer(frame, layer);
        least = hr_min(least, n), most = hr_max(most, n);
    }
    return least == 0 && most >= ALIVE;
}

static bool follows_given_vertices(const hr_its_frame *frame)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    if (settings->beam != HR_ITS_BEAM_AUTO)
        return settings->beam == HR_ITS_BEAM_VERTICES;
    bool are_measured = frame->given_vertices.contributors != NULL;
    return are_measured || (settings->find_beam && settings->beam_x == 0 && settings->beam_y == 0);
}

/* Of one time frame: found from its groups, or given, or one for each ROF where every iteration has "diamond". */
static hr_its_vertices vertices_of(hr_its_frame *frame, hr_its_groups groups)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    hr_its_point axis = {settings->beam_x, settings->beam_y};
    hr_its_vertices found = {.axis = axis, .beam = axis};
    if (runs_vertexer(frame) && has_dead_inner_layer(frame)) {
        hr_its_report(frame, hr_fault_at(HR_ITS_DEAD_LAYER, 0));
    } else if (runs_vertexer(frame)) {
        found = HR_NAME(hr_its_search_further)(frame, add_vertices(frame, found, groups, false));
    } else if (hr_is_given(frame->job, HR_ITS_VERTICES)) {
        found.at = HR_TAKE_ON_HOST(frame->stream, hr_its_vertex, frame->given_vertices.n_rows);
        found.n = hr_its_read_vertices(frame, found.at);
    } else if (hr_is_computed(frame->job, HR_ITS_VERTICES) && frame->clusters.n_rows) {
        found.at = HR_TAKE_ON_HOST(frame->stream, hr_its_vertex, frame->args.n_rofs);
        for (; found.at && found.n < frame->args.n_rofs; found.n++)
            found.at[found.n] = (hr_its_vertex){found.n, found.n, 1, false, axis.x, axis.y, settings->diamond_z, 0};
    }
    return found;
}

static int by_rof(const void *left, const void *right)
{
    const hr_its_vertex *a = left, *b = right;
    if (a->rof != b->rof)
        return a->rof < b->rof ? -1 : 1;
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : (a->z > b->z) - (a->z < b->z);
}

/* With find_beam the beam is the mean of just the vertices that are written, so a dump of them places it alike. */
static void place_beam(hr_its_frame *frame, hr_its_vertices *found)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    bool follows = hr_is_given(frame->job, HR_ITS_VERTICES)
                       ? follows_given_vertices(frame)
                       : settings->find_beam && settings->beam != HR_ITS_BEAM_FIXED;
    if (found->n)
        qsort(found->at, (size_t)found->n, sizeof *found->at, by_rof);
    if (settings->find_beam)
        found->n = hr_its_mask_by_vertices(frame, found->at, found->n);
    found->sum_x = found->sum_y = found->n_lines = 0;
    for (int32_t v = 0; follows && v < found->n; v++)
        hr_its_move_beam(found, &found->at[v]);
    found->n = hr_its_mask_by_vertices(frame, found->at, found->n);
}

/* Joins the time frames' vertices, and hands them to the processor. */
static void share_vertices(hr_its_frame *batch, const hr_its_vertices *found)
{
    hr_its_args *args = &batch->args;
    int32_t *first = HR_TAKE_ON_HOST(batch->stream, int32_t, args->n_rofs + 1);
    batch->beams = HR_TAKE_ON_HOST(batch->stream, hr_its_point, args->n_rofs);
    batch->vertices = HR_TAKE_ON_HOST(batch->stream, hr_its_vertex, batch->n_vertices);
    if (hr_stream_status(batch->stream))
        return;
    first[0] = 0, batch->first_vertex = first;
    for (int32_t e = 0, rof = 0, n = 0; e < batch->n_events; e++)
        for (int32_t v = 0; rof < batch->events[e].rofs.end; rof++) {
            for (; v < found[e].n && found[e].at[v].rof == rof - batch->events[e].rofs.begin; v++, n++) {
                hr_its_vertex *vertex = memcpy(&batch->vertices[n], &found[e].at[v], sizeof *vertex);
                vertex->rof = rof, vertex->weight = 1 / (float)vertex->contributors;
                batch->has_upc |= vertex->upc != 0;
            }
            first[rof + 1] = n, batch->beams[rof] = found[e].beam;
            batch->most_vertices = hr_max(batch->most_vertices, n - first[rof]);
        }
    args->first_vertex = HR_SHARE(batch->stream, first, args->n_rofs + 1);
    args->vertices = HR_SHARE(batch->stream, batch->vertices, batch->n_vertices);
    args->rof_state = hr_share(batch->stream, batch->rof_state, (size_t)args->n_rofs);
}

void HR_NAME(hr_its_find_vertices)(hr_its_frame *batch)
{
    const hr_its_settings *settings = &batch->args.constants.settings;
    for (int32_t e = 0; e < batch->n_events; e++) {
        hr_its_frame frame = hr_its_time_frame(batch, e);
        hr_its_mask_by_clusters(&frame);
    }
    hr_its_groups groups = {0};
    if (runs_vertexer(batch))
        groups = find_groups(batch, (hr_its_point){settings->beam_x, settings->beam_y}, &settings->vertexer);
    hr_its_vertices *found = HR_TAKE_ON_HOST(batch->stream, hr_its_vertices, batch->n_events);
    for (int32_t e = 0; e < batch->n_events && !hr_stream_status(batch->stream); e++) {
        hr_its_frame frame = hr_its_time_frame(batch, e);
        groups.first_rof = batch->events[e].rofs.begin;
        found[e] = vertices_of(&frame, take_groups(&groups, batch->events[e].rofs.end));
        place_beam(&frame, &found[e]);
        batch->n_vertices += found[e].n, batch->is_at_fault |= frame.is_at_fault;
    }
    share_vertices(batch, found);
}

/* A frame's vertices, found or given, and what follows from them: the beam's position and the mask.
 * All of this is on the host, since each ROF's vertices move the beam for the next. */
#include "its/exchange.h"
#include "its/vertexer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double x, y, weight;
} beam_sums;

static void follow_vertex(hr_its_frame *frame, beam_sums *sums, const hr_its_vertex *vertex)
{
    sums->x += (double)vertex->x * vertex->contributors, sums->y += (double)vertex->y * vertex->contributors;
    sums->weight += vertex->contributors;
    frame->beam_x = (float)(sums->x / sums->weight), frame->beam_y = (float)(sums->y / sums->weight);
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

static void mask_by_clusters(hr_its_frame *frame)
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

static void mask_by_vertices(hr_its_frame *frame)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    hr_its_vertex *vertices = frame->vertices;
    int32_t kept = 0;
    for (int32_t begin = 0, end = 0; begin < frame->n_vertices; begin = end) {
        int32_t rof = vertices[begin].rof;
        bool passes = false;
        for (; end < frame->n_vertices && vertices[end].rof == rof; end++)
            passes |= vertices[end].contributors >= settings->min_contributors &&
                      vertices[end].contributors <= settings->max_contributors;
        if (!passes)
            frame->rof_state[rof] = HR_ITS_MASKED;
        for (int32_t v = begin; v < end && frame->rof_state[rof] == HR_ITS_ACTIVE; v++)
            vertices[kept++] = vertices[v];
    }
    frame->n_vertices = kept;
}

static bool is_overshadowed(const hr_its_frame *frame, int32_t first, const hr_its_group *group)
{
    for (int32_t v = first; v < frame->n_vertices; v++)
        if (frame->vertices[v].contributors / 10 >= group->n_lines &&
            hr_abs(frame->vertices[v].z - group->z) < frame->args.constants.settings.vertex_separation)
            return true;
    return false;
}

/* Returns the number of groups of this ROF. */
static int32_t accept_groups(hr_its_frame *frame, const hr_its_group *groups, int32_t most, bool upc)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    const hr_its_vertexer_pass *cuts = upc ? &settings->upc_vertexer : &settings->vertexer;
    float line_width = 0.01f, max_z = 25; /* cm */
    if (settings->mend_vertexer)
        line_width = settings->pair_cut / 4, max_z = hr_max(max_z, frame->args.constants.layers.half_length[0]);
    float width2 = cuts->radius * cuts->radius + line_width * line_width;
    float max_distance2 = hr_min(cuts->n_sigma * cuts->n_sigma * width2, 1.98f);
    int32_t n = 0, first = frame->n_vertices;
    while (n < most && groups[n].n_lines && groups[n].rof == groups[0].rof)
        n++;
    for (int32_t i = 0; i < n; i++) {
        const hr_its_group *group = &groups[i];
        float dx = group->x - frame->beam_x, dy = group->y - frame->beam_y, distance2 = dx * dx + dy * dy;
        if (frame->n_vertices > first && group->n_lines < settings->low_contributors &&
            !(distance2 < settings->low_distance * settings->low_distance))
            i += !settings->mend_vertexer; /* O2 drops the next one unseen */
        else if (distance2 < max_distance2 && hr_abs(group->z) < max_z && !is_overshadowed(frame, first, group))
            frame->vertices[frame->n_vertices] =
                (hr_its_vertex){group->rof, frame->n_vertices, group->n_lines, upc, group->x, group->y, group->z, 0},
            frame->n_vertices++;
    }
    return n;
}

static void search(hr_its_frame *frame, bool upc, beam_sums *beam)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    hr_mark mark = hr_arena_mark(&frame->stream->work);
    hr_its_lines lines = HR_NAME(hr_its_find_lines)(frame, upc ? &settings->upc_vertexer : &settings->vertexer);
    const hr_its_group *groups = HR_NAME(hr_its_group_lines)(frame, &lines);
    hr_its_vertex *all = HR_ITS_ON_HOST(frame, hr_its_vertex, frame->n_vertices + lines.n / 2);
    if (!all)
        return;
    if (frame->n_vertices)
        memcpy(all, frame->vertices, sizeof *all * (size_t)frame->n_vertices);
    frame->vertices = all;
    for (int32_t i = 0; i < lines.n / 2;) {
        int32_t v = frame->n_vertices;
        i += hr_max(accept_groups(frame, groups + i, lines.n / 2 - i, upc), 1);
        for (; v < frame->n_vertices && settings->beam != HR_ITS_BEAM_FIXED; v++)
            follow_vertex(frame, beam, &all[v]);
    }
    hr_arena_rewind(&frame->stream->work, mark);
}

/* What a search about one axis found. */
typedef struct {
    float axis_x, axis_y, beam_x, beam_y;
    beam_sums beam;
    hr_its_vertex *vertices;
    int32_t n_vertices;
} attempt;

static attempt search_about(hr_its_frame *frame, float x, float y)
{
    beam_sums beam = {0};
    frame->beam_x = x, frame->beam_y = y, frame->n_vertices = 0;
    search(frame, false, &beam);
    return (attempt){x, y, frame->beam_x, frame->beam_y, beam, frame->vertices, frame->n_vertices};
}

/* Seen from an axis that is not the beam's, lines fall out of the window in phi. Another axis must bring more. */
static attempt follow_beam(hr_its_frame *frame, attempt best)
{
    const hr_its_constants *constants = &frame->args.constants;
    const float *radius = constants->layers.radius;
    float x, y, harmless = constants->settings.vertexer.phi_cut / 4 / (1 / radius[0] - 1 / radius[1]);
    frame->beam_x = best.axis_x, frame->beam_y = best.axis_y;
    /* About the right axis, a third of the clusters on layer 1 are on a vertex's line. */
    if (10 * best.beam.weight < hr_its_count_on_layer(frame, 1) && HR_NAME(hr_its_look_for_beam)(frame, &x, &y)) {
        attempt other = search_about(frame, x, y);
        best = other.beam.weight > 2 * best.beam.weight + 2 ? other : best;
    }
    for (int round = 0; round < 2 && !hr_stream_status(frame->stream); round++) {
        x = best.beam_x - best.axis_x, y = best.beam_y - best.axis_y;
        if (x * x + y * y < harmless * harmless)
            break;
        attempt other = search_about(frame, best.beam_x, best.beam_y);
        if (other.beam.weight < best.beam.weight)
            break;
        best = other;
    }
    return best;
}

static void run_vertexer(hr_its_frame *frame)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    attempt best = search_about(frame, settings->beam_x, settings->beam_y);
    if (settings->find_beam && settings->beam != HR_ITS_BEAM_FIXED)
        best = follow_beam(frame, best);
    frame->beam_x = best.beam_x, frame->beam_y = best.beam_y;
    frame->vertices = best.vertices, frame->n_vertices = best.n_vertices;
    uint8_t *states = frame->rof_state, *empty = HR_ITS_ON_HOST(frame, uint8_t, frame->args.n_rofs);
    if (!settings->upc || !empty)
        return;
    frame->rof_state = memcpy(empty, states, (size_t)frame->args.n_rofs);
    for (int32_t v = 0; v < frame->n_vertices; v++)
        empty[frame->vertices[v].rof] = HR_ITS_MASKED;
    search(frame, true, &best.beam);
    frame->rof_state = states;
}

static void place_diamonds(hr_its_frame *frame)
{
    frame->vertices = HR_ITS_ON_HOST(frame, hr_its_vertex, frame->args.n_rofs);
    for (int32_t rof = 0; frame->vertices && rof < frame->args.n_rofs && frame->first_slot[frame->args.n_rofs]; rof++)
        frame->vertices[frame->n_vertices++] = (hr_its_vertex){
            rof, rof, 1, false, frame->beam_x, frame->beam_y, frame->args.constants.settings.diamond_z, 0};
}

static int by_rof(const void *left, const void *right)
{
    const hr_its_vertex *a = left, *b = right;
    if (a->rof != b->rof)
        return a->rof < b->rof ? -1 : 1;
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : (a->z > b->z) - (a->z < b->z);
}

static void share_vertices(hr_its_frame *frame)
{
    hr_its_args *args = &frame->args;
    int32_t *first = HR_ITS_ON_HOST(frame, int32_t, args->n_rofs + 1);
    if (!first)
        return;
    for (int32_t rof = 0, v = 0; rof <= args->n_rofs; rof++) {
        first[rof] = v;
        for (; v < frame->n_vertices && frame->vertices[v].rof == rof; v++) {
            frame->vertices[v].weight = 1 / (float)frame->vertices[v].contributors;
            frame->has_upc |= frame->vertices[v].upc != 0;
        }
        frame->most_vertices = hr_max(frame->most_vertices, v - first[rof]);
    }
    frame->first_vertex = first;
    args->first_vertex = hr_its_share(frame->stream, first, sizeof *first * ((size_t)args->n_rofs + 1));
    args->vertices = hr_its_share(frame->stream, frame->vertices, sizeof(hr_its_vertex) * (size_t)frame->n_vertices);
    args->rof_state = hr_its_share(frame->stream, frame->rof_state, (size_t)args->n_rofs);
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
    bool are_measured = (hr_its_vertex_rows){.rows = frame->job->tables[HR_ITS_VERTICES]}.contributors != NULL;
    return are_measured || (settings->find_beam && settings->beam_x == 0 && settings->beam_y == 0);
}

void HR_NAME(hr_its_find_vertices)(hr_its_frame *frame)
{
    const hr_its_settings *settings = &frame->args.constants.settings;
    bool is_given = hr_is_given(frame->job, HR_ITS_VERTICES), needs_vertices = false;
    for (int32_t i = 0; i < frame->config->n_iterations; i++)
        needs_vertices |= !frame->config->iterations[i].diamond;
    mask_by_clusters(frame);
    if (is_given)
        hr_its_read_vertices(frame);
    else if (hr_is_computed(frame->job, HR_ITS_VERTICES) && needs_vertices && has_dead_inner_layer(frame))
        hr_its_report(frame, hr_fault_at(HR_ITS_DEAD_LAYER, 0));
    else if (hr_is_computed(frame->job, HR_ITS_VERTICES))
        (needs_vertices ? run_vertexer : place_diamonds)(frame);
    if (hr_stream_status(frame->stream) || frame->is_at_fault)
        return;
    if (frame->n_vertices)
        qsort(frame->vertices, (size_t)frame->n_vertices, sizeof *frame->vertices, by_rof);
    /* With find_beam the beam is the mean of just the vertices that are written, so a dump of them places it alike. */
    bool follows =
        is_given ? follows_given_vertices(frame) : settings->find_beam && settings->beam != HR_ITS_BEAM_FIXED;
    if (settings->find_beam)
        mask_by_vertices(frame);
    beam_sums beam = {0};
    for (int32_t v = 0; follows && v < frame->n_vertices; v++)
        follow_vertex(frame, &beam, &frame->vertices[v]);
    mask_by_vertices(frame);
    share_vertices(frame);
}

/* The lines of the `found` vertices that are at a given one, if its z is scaled and its ROF is `late` further on. */
static int64_t count_explained(const hr_its_frame *frame, const hr_its_frame *found, float scale, int32_t late)
{
    const float tolerance = 0.1f; /* cm */
    int64_t n = 0;
    for (const hr_its_vertex *own = found->vertices; own < found->vertices + found->n_vertices; own++) {
        int32_t rof = own->rof + late;
        if (rof < 0 || rof >= frame->args.n_rofs || frame->rof_numbers[rof] - frame->rof_numbers[own->rof] != late)
            continue;
        bool is_near = false;
        for (int32_t v = frame->first_vertex[rof]; v < frame->first_vertex[rof + 1]; v++)
            is_near |= hr_abs(scale * frame->vertices[v].z - own->z) < tolerance;
        n += is_near ? own->contributors : 0;
    }
    return n;
}

void HR_NAME(hr_its_check_vertices)(hr_its_frame *frame)
{
    static const struct {
        float scale;
        int32_t late;
        hr_its_fault fault;
    } mistakes[] = {{0.1f, 0, HR_ITS_VERTICES_IN_MM},
                    {100, 0, HR_ITS_VERTICES_IN_M},
                    {1, 1, HR_ITS_VERTICES_LATE},
                    {1, -1, HR_ITS_VERTICES_EARLY}};
    hr_its_frame found = *frame;
    run_vertexer(&found);
    if (hr_stream_status(frame->stream) || !found.n_vertices)
        return;
    int64_t n_lines = 0, as_given = count_explained(frame, &found, 1, 0);
    for (int32_t v = 0; v < found.n_vertices; v++)
        n_lines += found.vertices[v].contributors;
    for (int i = 0; i < HR_COUNT(mistakes) && !frame->is_at_fault; i++) {
        int64_t n = count_explained(frame, &found, mistakes[i].scale, mistakes[i].late);
        if (2 * n > n_lines && n > 2 * as_given + 3)
            hr_its_report(frame, hr_fault_at(mistakes[i].fault, 0));
    }
}

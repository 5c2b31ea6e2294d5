#include "pixel/tools/true_tracks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
#define HITS(X) \
    X(I32, hit, HR_OPTIONAL) X(I32, module, HR_OPTIONAL) X(I32, layer, HR_REQUIRED) \
    X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED) X(I64, particle, HR_REQUIRED) \
    X(F32, var_x, HR_OPTIONAL) X(F32, var_y, HR_OPTIONAL) X(I32, size_y, HR_OPTIONAL) \
    X(F32, v_xx, HR_OPTIONAL) X(F32, v_xy, HR_OPTIONAL) X(F32, v_yy, HR_OPTIONAL) \
    X(F32, v_xz, HR_OPTIONAL) X(F32, v_yz, HR_OPTIONAL) X(F32, v_zz, HR_OPTIONAL) \
    X(F32, var_r, HR_OPTIONAL) X(F32, var_z, HR_OPTIONAL) \
    X(F32, beam_x, HR_OPTIONAL) X(F32, beam_y, HR_OPTIONAL) X(F32, beam_z, HR_OPTIONAL)
// clang-format on

const hr_schema hr_pixel_truth[HR_N_TRUTH_TABLES] = {{"hits", HR_COLUMNS(HITS)},
                                                     {"particles", HR_COLUMNS(HR_TRUE_PARTICLE_COLUMNS)}};

static void read_particles(const hepreco_table *table, hr_true_event *event)
{
    for (int32_t i = 0; i < event->n_particles; i++) {
        float z = (float)hr_cell_or(table, "vz", i, 0);
        event->particles[i] = (hr_particle){
            .pt = (float)hr_cell_or(table, "pt", i, 0),
            .origin = {(float)hr_cell_or(table, "vx", i, 0), (float)hr_cell_or(table, "vy", i, 0), isnan(z) ? 0 : z}};
    }
}

/* A copy of a column of 32 bits in that order; NULL if the table lacks it. */
static const void *reorder(const hepreco_table *table, const char *name, hepreco_type type, const int32_t *order,
                           int32_t **room)
{
    const hepreco_column *column = hepreco_table_column(table, name);
    int32_t *copy = *room;
    *room += table->offsets[1];
    for (int64_t i = 0; column && i < table->offsets[1]; i++)
        hr_convert(copy + i, type, column, order[i], 1);
    return column ? copy : NULL;
}

static void read_hits(const hepreco_table *table, int32_t *order, int32_t *room, hr_true_event *event)
{
    hr_hits *hits = &event->hits;
    for (int32_t i = 0; i < hits->n; i++)
        order[i] = event->matcher.hits[i].row;
    hits->number = reorder(table, "hit", HEPRECO_I32, order, &room);
    hits->module = reorder(table, "module", HEPRECO_I32, order, &room);
    hits->layer = reorder(table, "layer", HEPRECO_I32, order, &room);
    hits->size_y = reorder(table, "size_y", HEPRECO_I32, order, &room);
    hits->x = reorder(table, "x", HEPRECO_F32, order, &room);
    hits->y = reorder(table, "y", HEPRECO_F32, order, &room);
    hits->z = reorder(table, "z", HEPRECO_F32, order, &room);
    for (int32_t i = 0; i < hits->n; i++) {
        event->owner[i] = event->matcher.owner[order[i]];
        if (event->owner[i] >= 0)
            event->particles[event->owner[i]].n_hits++;
    }
}

/* As the chain does with its hits. The particles' origins are measured from the beam spot already. */
static void measure_from_beam(const hr_pixel_config *config, const hepreco_table *table, hr_true_event *event)
{
    static const char *const names[] = {"beam_x", "beam_y", "beam_z"};
    float *places[] = {(float *)event->hits.x, (float *)event->hits.y, (float *)event->hits.z}; /* our own copies */
    for (int axis = 0; axis < 3 && config->readout.has_beam_spot; axis++) {
        float beam = config->readout.beam_spot[axis];
        float usual = config->settings.readout.hit_origin == HR_FROM_BEAM ? beam : 0;
        for (int32_t i = 0; i < event->hits.n; i++)
            places[axis][i] -= beam - (float)hr_cell_or(table, names[axis], event->matcher.hits[i].row, usual);
    }
}

static int by_distance(const void *first, const void *second, void *distances)
{
    int32_t a = *(const int32_t *)first, b = *(const int32_t *)second;
    const float *distance = distances;
    return distance[a] != distance[b] ? (distance[a] > distance[b]) - (distance[a] < distance[b]) : a - b;
}

static void give_hits(hr_true_event *event, const hr_pixel_score_settings *findable, int32_t *room, float *distance)
{
    const hr_hits *hits = &event->hits;
    hr_particle *end = event->particles + event->n_particles;
    for (hr_particle *particle = event->particles; particle < end; particle++) {
        particle->hits = room;
        room += particle->n_hits;
        particle->n_hits = 0;
    }
    for (int32_t i = 0; i < hits->n; i++) {
        if (event->owner[i] < 0)
            continue;
        hr_particle *particle = &event->particles[event->owner[i]];
        particle->hits[particle->n_hits++] = i;
        distance[i] = hypotf(hypotf(hits->x[i] - particle->origin[0], hits->y[i] - particle->origin[1]),
                             hits->z[i] - particle->origin[2]);
    }
    for (hr_particle *particle = event->particles; particle < end; particle++) {
        qsort_r(particle->hits, (size_t)particle->n_hits, sizeof *particle->hits, by_distance, distance);
        uint64_t layers = event->matcher.layers[particle - event->particles];
        particle->n_layers = __builtin_popcountll(layers);
        particle->is_findable_but_for_pt = hr_is_in_reach(findable, particle->origin[0], particle->origin[1], layers);
        particle->is_findable = particle->is_findable_but_for_pt && hr_is_hard(findable, particle->pt);
    }
}

hepreco_status hr_index_truth(const hepreco_table *hits, const hepreco_table *particles, const hr_pixel_config *config,
                              const hr_pixel_score_settings *findable, hr_arena *memory, hr_true_event *event,
                              hr_error *error)
{
    enum { N_COPIED_COLUMNS = 7 };
    size_t bytes = sizeof(int32_t) * (size_t)hits->offsets[1];
    *event = (hr_true_event){.hits.n = (int32_t)hits->offsets[1],
                             .owner = hr_arena_take(memory, bytes),
                             .n_particles = (int32_t)particles->offsets[1]};
    event->particles = hr_arena_take(memory, sizeof *event->particles * (size_t)event->n_particles);
    int32_t *columns = hr_arena_take(memory, N_COPIED_COLUMNS * bytes), *lists = hr_arena_take(memory, bytes);
    float *distance = hr_arena_take(memory, bytes);
    if (!event->owner || !event->particles || !columns || !lists || !distance)
        return hr_out_of_memory(error);
    if (hr_index_owners(&event->matcher, &hr_pixel_match_rule, hits, particles, 0, HR_MAX_LAYERS, memory, error))
        return hr_locate(error, "event %" PRId64, hepreco_table_event_number(hits, 0));
    read_particles(particles, event);
    read_hits(hits, lists, columns, event);
    measure_from_beam(config, hits, event);
    give_hits(event, findable, lists, distance);
    return HEPRECO_OK;
}

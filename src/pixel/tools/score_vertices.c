/* Pixel vertices against the true collisions. A vertex is a collision's if more than half of its tracks match that
 * collision's particles, and it has more than half of those tracks of the collision that are in any vertex. */
#include "pixel/tools/score_event.h"

#include <stdlib.h>

enum { MOST_PIECES = 5 }; /* a collision that is split into more vertices was not found */

/* A particle in its collision, or a track in its vertex. */
typedef struct {
    int32_t group;
    double key; /* the particle's z, or the place of the track's collision or -1 */
    int32_t row;
} member;

typedef struct {
    int32_t number, n_findable;
    int32_t n_tracks; /* in any vertex */
    int32_t n_pieces; /* vertices whose tracks are mostly its own */
    int32_t vertex;   /* its own, or -1 */
    double z, sum_pt2;
} collision;

typedef struct {
    const hr_scored_event *event;
    collision *collisions; /* sorted by number */
    int32_t n_collisions;
    member *members;
} study;

static int by_group_and_key(const void *first, const void *second)
{
    const member *a = first, *b = second;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group) : (a->key > b->key) - (a->key < b->key);
}

static int32_t group_end(const member *members, int32_t n, int32_t first)
{
    int32_t end = first;
    while (end < n && members[end].group == members[first].group)
        end++;
    return end;
}

/* A collision lies at the median z of its particles, since some come from decays. */
static void list_collisions(study *all)
{
    const hr_true_particles *particles = &all->event->particles;
    int32_t n = 0;
    for (int32_t i = 0; i < particles->n_rows; i++)
        if (particles->vertex[i] >= 0 && hr_is_particle_in_reach(all->event, i))
            all->members[n++] = (member){particles->vertex[i], particles->vz ? particles->vz[i] : NAN, i};
    qsort(all->members, (size_t)n, sizeof *all->members, by_group_and_key);
    for (int32_t first = 0, end; first < n; first = end) {
        end = group_end(all->members, n, first);
        collision next = {all->members[first].group, .vertex = -1, .z = all->members[(first + end) / 2].key};
        for (int32_t i = first; i < end; i++) {
            float pt = particles->pt[all->members[i].row];
            next.n_findable += hr_is_hard(all->event->settings, pt);
            next.sum_pt2 += (double)pt * pt;
        }
        all->collisions[all->n_collisions++] = next;
    }
}

/* Returns how many tracks are in vertices. */
static int32_t list_tracks(study *all)
{
    const hr_scored_event *event = all->event;
    int32_t n = 0;
    for (int32_t t = 0; t < event->tracks.n_rows; t++) {
        if (!hr_is_accepted(&event->tracks, t) || event->tracks.vertex[t] < 0)
            continue;
        collision wanted = {.number = event->particle_of[t] < 0 ? -1 : event->particles.vertex[event->particle_of[t]]};
        collision *own = bsearch(&wanted, all->collisions, (size_t)all->n_collisions, sizeof wanted, hr_by_int32);
        if (own)
            own->n_tracks++;
        all->members[n++] = (member){event->tracks.vertex[t], own ? (double)(own - all->collisions) : -1, t};
    }
    qsort(all->members, (size_t)n, sizeof *all->members, by_group_and_key);
    return n;
}

/* The tracks are sorted by collision, so one that has most of them has the middle one. NULL if it is spurious. */
static collision *collision_of(const study *all, const member *tracks, int32_t n)
{
    int32_t own = 0;
    for (int32_t i = 0; i < n; i++)
        own += tracks[i].key == tracks[n / 2].key;
    collision *leader = tracks[n / 2].key < 0 ? NULL : &all->collisions[(int32_t)tracks[n / 2].key];
    if (!leader || 2 * own <= n)
        return NULL;
    leader->n_pieces++;
    return 2 * own > leader->n_tracks ? leader : NULL;
}

static void judge_collision(const hr_scored_event *event, const collision *one)
{
    const hr_scored_vertices *vertices = &event->vertices;
    bool is_found = one->vertex >= 0 && one->n_pieces <= MOST_PIECES;
    hr_sample object = {.size = one->n_findable, .size_kind = HR_SIZE_IS_PARTICLES};
    hr_note_rate(event->sums, "vertex_efficiency", is_found, object);
    for (int32_t v = 0; v < vertices->n_rows && is_found; v++)
        if ((vertices->vertex ? vertices->vertex[v] : v) == one->vertex)
            hr_note_residual(event->sums, "vertex_z", "cm", vertices->z[v] - one->z,
                             vertices->z_err ? vertices->z_err[v] : 0, object);
}

hepreco_status hr_judge_vertices(const hr_scored_event *event, hr_error *error)
{
    hr_arena *memory = &event->sums->base.scratch;
    size_t n_particles = (size_t)event->particles.n_rows;
    study all = {event, hr_arena_take(memory, sizeof(collision) * n_particles),
                 .members = hr_arena_take(memory, sizeof(member) * (n_particles + (size_t)event->tracks.n_rows))};
    if (!all.collisions || !all.members)
        return hr_out_of_memory(error);
    list_collisions(&all);
    for (int32_t n = list_tracks(&all), first = 0, end; first < n; first = end) {
        end = group_end(all.members, n, first);
        collision *own = collision_of(&all, all.members + first, end - first);
        if (own)
            own->vertex = all.members[first].group;
        hr_note_rate(event->sums, "spurious_vertices", !own,
                     (hr_sample){.size = end - first, .size_kind = HR_SIZE_IS_TRACKS});
    }
    const collision *hardest = NULL;
    for (const collision *one = all.collisions; one < all.collisions + all.n_collisions; one++) {
        if (one->n_findable < 2)
            continue;
        judge_collision(event, one);
        hardest = !hardest || one->sum_pt2 > hardest->sum_pt2 ? one : hardest;
    }
    if (hardest)
        hr_count(event->sums, "hard_vertex", hardest->vertex == 0);
    return HEPRECO_OK;
}

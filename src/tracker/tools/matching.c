#include "tracker/tools/matching.h"

#include "io/foreign_files.h"

#include <math.h>
#include <stdlib.h>

#define COLLISIONS(X) X(I32, vertex, HR_REQUIRED) X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED)

const hr_schema hr_tracker_truth[3] = {{"hits", HR_COLUMNS(HR_TRACKER_TRUE_HITS)},
                                       {"particles", HR_COLUMNS(HR_TRACKER_PARTICLES)},
                                       {"vertices", HR_COLUMNS(COLLISIONS)}};

enum { LEAST_WEIGHTED_HITS = 4, MOST_WEIGHTED_HITS = 20 };

/* The first and the last hits of a particle weigh most. */
static double order_weight(int32_t place, int32_t n)
{
    static const double shape[] = {10, 8, 6, 5, 3, 3, 3, 5, 6, 6};
    double x = 8.0 * place / (n - 1);
    int below = (int)x;
    return shape[below] + (x - below) * (shape[below + 1] - shape[below]);
}

/* Where the truth is partial, the hits that it knows are taken for the particle's first. */
static void weigh_hits(hr_tracker_matching *matching, int32_t particle)
{
    const hr_tracker_particles *all = &matching->particles;
    hr_matched_particle *own = &matching->of_particle[particle];
    int32_t n = all->n_hits ? all->n_hits[particle] : own->n_hits;
    if (n < LEAST_WEIGHTED_HITS || (all->from_material && all->from_material[particle]))
        return;
    n = n < MOST_WEIGHTED_HITS ? n : MOST_WEIGHTED_HITS;
    double by_pt = fmin(fmax(0.2 + 0.32 * (all->pt[particle] - 0.5), 0.2), 1), sum = 0;
    for (int32_t i = 0; i < n; i++)
        sum += order_weight(i, n);
    for (int32_t i = 0; i < n && i < own->n_hits; i++)
        own->weight += matching->hit_weight[matching->own_hits[own->first + i]] = by_pt * order_weight(i, n) / sum;
}

static int by_particle_and_z(const void *first, const void *second, void *context)
{
    const hr_tracker_matching *matching = context;
    int32_t a = *(const int32_t *)first, b = *(const int32_t *)second, *owner = matching->truth.owner;
    if (owner[a] != owner[b])
        return owner[a] - owner[b];
    float origin = matching->particles.vz[owner[a]];
    float gap = fabsf(matching->hits.z[a] - origin) - fabsf(matching->hits.z[b] - origin);
    return gap < 0 ? -1 : gap > 0 ? 1 : a - b;
}

static void list_own_hits(hr_tracker_matching *matching)
{
    const hr_truth *truth = &matching->truth;
    int32_t n = 0;
    for (int32_t hit = 0; hit < truth->n_hits; hit++) {
        matching->is_partial |= truth->owner[hit] == HR_UNKNOWN_PARTICLE;
        if (truth->owner[hit] >= 0) {
            matching->of_particle[truth->owner[hit]].n_hits++;
            matching->own_hits[n++] = hit;
        }
    }
    qsort_r(matching->own_hits, (size_t)n, sizeof(int32_t), by_particle_and_z, matching);
    for (int32_t i = 0, first = 0; i < truth->n_particles; first += matching->of_particle[i++].n_hits) {
        matching->of_particle[i].first = first;
        matching->of_particle[i].track = -1;
        weigh_hits(matching, i);
    }
}

hepreco_status hr_match_tracker_event(hr_tracker_matching *matching, const hepreco_table *hits,
                                      const hepreco_table *particles, const hepreco_table *tracks, int64_t event,
                                      hr_arena *memory, hr_error *error)
{
    static const hr_match_rule rule = {"hit", 0.5, false};
    *matching = (hr_tracker_matching){.hits.rows = hr_event_rows(hits, &hr_tracker_truth[0], event),
                                      .particles.rows = hr_event_rows(particles, &hr_tracker_truth[1], event),
                                      .n_tracks = (int32_t)(tracks->offsets[event + 1] - tracks->offsets[event])};
    const hr_truth *truth = &matching->truth;
    HR_TRY(hr_index_owners(&matching->truth, &rule, hits, particles, event, INT32_MAX, memory, error));
    matching->own_hits = hr_arena_zeros(memory, truth->n_hits, sizeof(int32_t));
    matching->hit_weight = hr_arena_zeros(memory, truth->n_hits, sizeof(double));
    matching->of_particle = hr_arena_zeros(memory, truth->n_particles, sizeof(hr_matched_particle));
    matching->of_track = hr_arena_zeros(memory, matching->n_tracks, sizeof(hr_match));
    if (!matching->own_hits || !matching->hit_weight || !matching->of_particle || !matching->of_track)
        return hr_out_of_memory(error);
    list_own_hits(matching);
    const hepreco_column *list = hepreco_table_column(tracks, "hits");
    for (int32_t track = 0; track < matching->n_tracks; track++) {
        int64_t row = tracks->offsets[event] + track;
        hr_match *match = &matching->of_track[track];
        HR_TRY(hr_match_track(&matching->truth, tracks, row, match, error));
        hr_matched_particle *particle =
            hr_is_good_match(matching, *match) ? &matching->of_particle[match->particle] : NULL;
        if (!particle || particle->track >= 0) /* only another program's tracks can share hits */
            continue;
        particle->track = track;
        particle->n_found = match->n_own;
        for (int64_t i = list->offsets[row]; i < list->offsets[row + 1]; i++) {
            int32_t hit = hr_find_true_hit(truth, ((const int32_t *)list->data)[i]);
            particle->found_weight += truth->owner[hit] == match->particle ? matching->hit_weight[hit] : 0;
        }
    }
    return HEPRECO_OK;
}

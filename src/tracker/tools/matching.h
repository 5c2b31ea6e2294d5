/* An event's tracks against its truth, by the rules of the TrackML challenge (S. Amrouche et al., arXiv:1904.06778).
 * A track is good if one particle made over half of its hits, and those are over half of that particle's. */
#ifndef HR_TRACKER_TOOLS_MATCHING_H
#define HR_TRACKER_TOOLS_MATCHING_H

#include "tools/truth.h"

// clang-format off
#define HR_TRACKER_TRUE_HITS(X) \
    X(I32, hit, HR_OPTIONAL) X(F32, x, HR_REQUIRED) X(F32, y, HR_REQUIRED) X(F32, z, HR_REQUIRED) \
    X(F32, var_rphi, HR_OPTIONAL) X(F32, var_r, HR_OPTIONAL) X(F32, var_z, HR_OPTIONAL) X(I64, particle, HR_REQUIRED)
#define HR_TRACKER_PARTICLES(X) \
    X(I64, particle, HR_REQUIRED) X(I32, charge, HR_REQUIRED) X(F32, pt, HR_REQUIRED) X(F32, eta, HR_REQUIRED) \
    X(F32, phi, HR_REQUIRED) X(F32, vx, HR_REQUIRED) X(F32, vy, HR_REQUIRED) X(F32, vz, HR_REQUIRED) \
    X(I32, vertex, HR_OPTIONAL) X(I32, n_hits, HR_OPTIONAL) X(I32, from_material, HR_OPTIONAL)
// clang-format on

HR_DECLARE_TABLE(hr_tracker_true_hits, HR_TRACKER_TRUE_HITS)
HR_DECLARE_TABLE(hr_tracker_particles, HR_TRACKER_PARTICLES)

/* The hits, the particles, and the collisions, which may be absent. */
extern const hr_schema hr_tracker_truth[3];

enum { HR_TRACKER_LEAST_HITS = 3 }; /* that the truth knows, of a particle or a track that counts in a rate */

typedef struct {
    int32_t first, n_hits;  /* in `own_hits`, by their distance in z from its origin */
    int32_t track, n_found; /* its good track or -1, and its hits there */
    double weight, found_weight;
} hr_matched_particle;

typedef struct {
    hr_truth truth;
    hr_tracker_true_hits hits;
    hr_tracker_particles particles;
    bool is_partial; /* the truth lacks some hits */
    int32_t n_tracks, *own_hits;
    double *hit_weight;
    hr_matched_particle *of_particle;
    hr_match *of_track;
} hr_tracker_matching;

/* `tracks` has a list "hits". The result lives in `memory`. */
hepreco_status hr_match_tracker_event(hr_tracker_matching *matching, const hepreco_table *hits,
                                      const hepreco_table *particles, const hepreco_table *tracks, int64_t event,
                                      hr_arena *memory, hr_error *error);

static inline bool hr_is_good_match(const hr_tracker_matching *matching, hr_match match)
{
    return match.particle >= 0 && 2 * match.n_own > matching->of_particle[match.particle].n_hits;
}

static inline bool hr_is_findable_particle(const hr_matched_particle *particle)
{
    return particle->weight > 0 && particle->n_hits >= HR_TRACKER_LEAST_HITS;
}

#endif

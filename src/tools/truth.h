/* The truth matcher: which particle made each hit of an event, and which made a track. Scores, explanations and the
 * tuning of all tracking chains use it. Hits and particles are named by their rows in the event, and -1 is none. */
#ifndef HR_TOOLS_TRUTH_H
#define HR_TOOLS_TRUTH_H

#include "core/arena.h"
#include "core/schema.h"
#include "core/table.h"

/* How a chain's truth and tracks are laid out and matched. */
typedef struct {
    const char *hit; /* "hit" or "cluster": the column of their numbers, which are their rows if it is absent */
    double purity;   /* a track matches the particle that has more than this share of its hits ... */
    bool or_as_much; /* ... or just this share */
} hr_match_rule;

typedef struct {
    int64_t number;
    int32_t row;
} hr_numbered_row;

typedef struct {
    const hr_match_rule *rule;
    int32_t n_hits, n_particles;
    hr_numbered_row *hits; /* sorted by number */
    int32_t *owner;        /* by hit; noise if the truth lacks its particle, or else HR_UNKNOWN_PARTICLE */
    uint64_t *layers;      /* by particle: a bit for each that it has a hit in */
} hr_truth;

typedef struct {
    int32_t particle;
    bool is_pure;           /* all its hits are that particle's */
    int32_t n_known, n_own; /* of its hits: those that the truth covers, which alone count, and that particle's */
} hr_match;

/* The hits have the column "particle" and may have "layer", and the particles "particle". The result lives in `memory`.
 */
hepreco_status hr_index_owners(hr_truth *truth, const hr_match_rule *rule, const hepreco_table *hits,
                               const hepreco_table *particles, int64_t event, int32_t n_layers, hr_arena *memory,
                               hr_error *error);

/* The row of the hit with this number. */
int32_t hr_find_true_hit(const hr_truth *truth, int64_t number);

/* How many of the hits with these numbers are the particle's. */
int64_t hr_count_own_hits(const hr_truth *truth, const int32_t *numbers, int64_t n, int32_t particle);

/* For a row of a table with a list "hits". Fails if the truth lacks one of them. */
hepreco_status hr_match_track(const hr_truth *truth, const hepreco_table *tracks, int64_t row, hr_match *match,
                              hr_error *error);

/* The row whose z is nearest, or -1 if none is `within` that far. Unless `parts` is NULL, it must be in that part. */
int32_t hr_nearest_in_z(const float *zs, const int32_t *parts, int32_t n, float z, int32_t part, double within);

/* The schema's columns, from the event's first row on. A list's values start at the table's first. */
hr_rows hr_event_rows(const hepreco_table *table, const hr_schema *schema, int64_t event);

#endif

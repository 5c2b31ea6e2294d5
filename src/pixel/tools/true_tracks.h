/* A pixel event's particles, each with its hits. All positions are measured from the beam spot. */
#ifndef HR_PIXEL_TOOLS_TRUE_TRACKS_H
#define HR_PIXEL_TOOLS_TRUE_TRACKS_H

#include "io/frame.h"
#include "pixel/event.h"
#include "pixel/tools/score.h"

typedef struct {
    float pt, origin[3]; /* z is 0 if the truth lacks it */
    int32_t n_hits, n_layers;
    int32_t *hits; /* by distance from the origin */
    bool is_findable, is_findable_but_for_pt;
} hr_particle;

typedef struct {
    hr_truth matcher;
    hr_hits hits;   /* by number, without their errors */
    int32_t *owner; /* by hit: a place among the particles, or -1 */
    int32_t n_particles;
    hr_particle *particles;
} hr_true_event;

/* "hits", with all that the chain reads and the `particle` of each, and "particles". */
enum { HR_N_TRUTH_TABLES = 2 };
extern const hr_schema hr_pixel_truth[HR_N_TRUTH_TABLES];

/* Takes the first event of the tables, whose hits the chain has accepted. The result lives in `memory`. */
hepreco_status hr_index_truth(const hepreco_table *hits, const hepreco_table *particles, const hr_pixel_config *config,
                              const hr_pixel_score_settings *findable, hr_arena *memory, hr_true_event *event,
                              hr_error *error);

#endif

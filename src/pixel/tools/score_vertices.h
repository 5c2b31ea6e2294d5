/* Pixel vertices against the true collisions. A vertex is a collision's if more than half of its tracks match that
 * collision's particles, and it has more than half of those tracks of the collision that are in any vertex. */
#ifndef HR_PIXEL_TOOLS_SCORE_VERTICES_H
#define HR_PIXEL_TOOLS_SCORE_VERTICES_H

#include "pixel/tools/score_event.h"

/* A collision that is split into more vertices than this was not found. */
enum { HR_MOST_PIECES = 5 };

/* All zero, it is empty. */
typedef struct {
    hr_rate efficiency, spurious, hard;
    hr_spread z;
} hr_vertex_sums;

/* The tracks are matched already. They and the particles have the column "vertex". */
hepreco_status hr_judge_vertices(hr_vertex_sums *sums, const hr_scored_event *event, hr_arena *memory, hr_error *error);

#endif

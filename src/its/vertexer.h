/* What the parts of the seeding vertexer hand to each other. */
#ifndef HR_ITS_VERTEXER_H
#define HR_ITS_VERTEXER_H

#include "its/exchange.h"

/* Straight tracks through layers 0 and 1, by ROF. */
typedef struct {
    hr_its_index index;
    int32_t n, n_layers;
    int32_t *first; /* by the slot on layer 1 */
    float *point[3], *direction[3];
    int32_t *is_free; /* all ones, or 0 */
} hr_its_lines;

/* A place where lines meet. */
typedef struct {
    float x, y, z;
    int32_t rof, n_lines;
} hr_its_group;

typedef struct {
    const hr_its_group *at; /* on the host, by ROF and then by falling size */
    int32_t n, first_rof;   /* a group's ROF is its `rof` less first_rof */
} hr_its_groups;

/* The vertices of one time frame, and the beam that they place. */
typedef struct {
    hr_its_vertex *at;
    int32_t n;
    hr_its_point axis, beam;      /* the search was about `axis` */
    double sum_x, sum_y, n_lines; /* over the vertices that have moved the beam */
} hr_its_vertices;

static inline void hr_its_move_beam(hr_its_vertices *all, const hr_its_vertex *vertex)
{
    all->sum_x += (double)vertex->x * vertex->contributors, all->sum_y += (double)vertex->y * vertex->contributors;
    all->n_lines += vertex->contributors;
    all->beam = (hr_its_point){(float)(all->sum_x / all->n_lines), (float)(all->sum_y / all->n_lines)};
}

hr_its_lines HR_NAME(hr_its_find_lines)(hr_its_frame *frame, hr_its_point axis, const hr_its_vertexer_pass *cuts);
hr_its_groups HR_NAME(hr_its_group_lines)(hr_its_frame *frame, const hr_its_lines *lines);

/* The next three take one time frame. */

/* One search, which takes the beam to be at `axis`. */
hr_its_vertices HR_NAME(hr_its_search_about)(hr_its_frame *frame, hr_its_point axis);
/* Searches about other axes, if the vertices of the first search suggest so, and returns the best. */
hr_its_vertices HR_NAME(hr_its_follow_beam)(hr_its_frame *frame, hr_its_vertices first);
/* All the searches that the options ask for, after the first. */
hr_its_vertices HR_NAME(hr_its_search_further)(hr_its_frame *frame, hr_its_vertices first);

#endif

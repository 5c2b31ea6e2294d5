/* What the parts of the seeding vertexer hand to each other. */
#ifndef HR_ITS_VERTEXER_H
#define HR_ITS_VERTEXER_H

#include "its/bins.h"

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
    int32_t rof, n_lines; /* no lines: an unused entry */
} hr_its_group;

hr_its_lines HR_NAME(hr_its_find_lines)(hr_its_frame *frame, const hr_its_vertexer_pass *cuts);

/* Returns lines->n / 2 entries on the host, by ROF and then by falling size. NULL after a failure. */
const hr_its_group *HR_NAME(hr_its_group_lines)(hr_its_frame *frame, const hr_its_lines *lines);

/* Whether lines cross at a point within 0.45 of the first layer's radius of the frame's beam, and where. */
bool HR_NAME(hr_its_look_for_beam)(hr_its_frame *frame, float *x, float *y);

#endif

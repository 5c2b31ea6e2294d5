/* The box around a cluster, and the charges on its four sides, from its digis in any order. */
#ifndef HR_PIXEL_CLUSTER_BOX_H
#define HR_PIXEL_CLUSTER_BOX_H

#include "offload/team.h"

typedef int32_t hr_quad __attribute__((vector_size(16)));
typedef uint32_t hr_unsigned_quad __attribute__((vector_size(16)));

/* Four minima, and the summed weights of the items that reach each. The sums wrap. It starts as HR_NO_MINIMA.
 * Call hr_note_minima for every item; then, if hr_weighs_apart, hr_barrier and call hr_weigh_minima for every item. */
typedef struct {
    hr_quad least, weight;
} hr_minima;

#define HR_NO_MINIMA ((hr_minima){{INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX}, {0}})

HR_INLINE bool hr_weighs_apart(const hr_team *team) { return !hr_is_alone(team); }

HR_INLINE void hr_note_minima(const hr_team *team, hr_minima *minima, hr_quad values, int32_t weight)
{
    if (hr_weighs_apart(team)) {
        HR_UNROLL
        for (int i = 0; i < 4; i++)
            hr_atomic_min((int32_t *)&minima->least + i, values[i]);
        return;
    }
    hr_quad least = minima->least, is_lower = values < least;
    hr_unsigned_quad kept = (hr_unsigned_quad)(~is_lower & minima->weight);
    minima->least = (is_lower & values) | (~is_lower & least);
    minima->weight = (hr_quad)(kept + (hr_unsigned_quad)(~(values > least) & weight));
}

HR_INLINE void hr_weigh_minima(hr_minima *minima, hr_quad values, int32_t weight)
{
    hr_quad least = minima->least;
    HR_UNROLL
    for (int i = 0; i < 4; i++)
        if (values[i] == least[i])
            hr_atomic_add((int32_t *)&minima->weight + i, weight);
}

#endif

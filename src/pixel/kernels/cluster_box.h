/* The box around a cluster, and the charges on its four sides, from its digis in any order. */
#ifndef HR_PIXEL_CLUSTER_BOX_H
#define HR_PIXEL_CLUSTER_BOX_H

#include "offload/team.h"

typedef int32_t hr_quad __attribute__((vector_size(16)));
typedef uint32_t hr_unsigned_quad __attribute__((vector_size(16)));

/* Four minima, and the summed weights of the items that reach each. The sums wrap. It starts as HR_NO_MINIMA. */
typedef struct {
    hr_quad least, weight;
} hr_minima;

#define HR_NO_MINIMA ((hr_minima){{INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX}, {0}})

HR_INLINE void hr_note_minima(hr_minima *minima, hr_quad values, int32_t weight)
{
    hr_quad least = minima->least, is_lower = values < least;
    hr_unsigned_quad kept = (hr_unsigned_quad)(~is_lower & minima->weight);
    minima->least = (is_lower & values) | (~is_lower & least);
    minima->weight = (hr_quad)(kept + (hr_unsigned_quad)(~(values > least) & weight));
}

#endif

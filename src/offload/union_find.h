/* Connected components with no locks or barriers (Jaiganesh and Burtscher, HPDC 2018).
 * parent[i] is at most i, so a tree's root is its lowest item, whichever thread came first. */
#ifndef HR_UNION_FIND_H
#define HR_UNION_FIND_H

#include "offload/team.h"

/* Halves the path on its way. */
HR_INLINE int32_t hr_root(int32_t *parent, int32_t item)
{
    for (int32_t above; (above = hr_atomic_read(&parent[item])) != item;) {
        int32_t further = hr_atomic_read(&parent[above]);
        if (further != above)
            hr_atomic_write(&parent[item], further);
        item = further;
    }
    return item;
}

HR_INLINE void hr_unite(const hr_team *team, int32_t *parent, int32_t a, int32_t b)
{
    while ((a = hr_root(parent, a)) != (b = hr_root(parent, b))) {
        int32_t low = hr_min(a, b), high = hr_max(a, b), seen = high;
        if (hr_is_alone(team)) {
            parent[high] = low;
            return;
        }
        if (__atomic_compare_exchange_n(&parent[high], &seen, low, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
    }
}

#endif

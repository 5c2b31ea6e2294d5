/* Connected components with no locks or barriers (Jaiganesh and Burtscher, HPDC 2018), and sums over them.
 * parent[i] is at most i, so a tree's root is its lowest item, whichever thread came first. */
#ifndef HR_FOREST_H
#define HR_FOREST_H

#include "offload/team.h"

/* Halves the path on its way. */
HR_INLINE int32_t hr_root(int32_t *parent, int32_t item)
{
    for (int32_t above; (above = hr_peek(&parent[item])) != item;) {
        int32_t further = hr_peek(&parent[above]);
        if (further != above)
            hr_publish(&parent[item], further);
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

/* Once each root's entry holds ~label, returns an item's label, and leaves it in the item's entry likewise.
 * Taken in rising order, an item needs one step. */
HR_INLINE int32_t hr_settle_label(int32_t *parent, int32_t item)
{
    int32_t entry = hr_peek(&parent[item]);
    for (entry = hr_peek(&parent[entry < 0 ? item : entry]); entry >= 0;)
        entry = hr_peek(&parent[entry]);
    hr_publish(&parent[item], entry);
    return ~entry;
}

/* Four numbers that a lone thread updates in one instruction, and a team by atomics. */
typedef int32_t hr_quad __attribute__((vector_size(16)));
typedef uint32_t hr_unsigned_quad __attribute__((vector_size(16)));

HR_INLINE void hr_lower_quad(const hr_team *team, hr_quad *place, hr_quad values)
{
    if (hr_is_alone(team)) {
        hr_quad is_lower = values < *place;
        *place = (is_lower & values) | (~is_lower & *place);
        return;
    }
    HR_UNROLL
    for (int i = 0; i < 4; i++)
        hr_atomic_min((int32_t *)place + i, values[i]);
}

/* The sums wrap. */
HR_INLINE void hr_add_quad(const hr_team *team, hr_quad *place, hr_quad values)
{
    if (hr_is_alone(team)) {
        *place = (hr_quad)((hr_unsigned_quad)*place + (hr_unsigned_quad)values);
        return;
    }
    HR_UNROLL
    for (int i = 0; i < 4; i++)
        if (values[i])
            hr_atomic_add((int32_t *)place + i, values[i]);
}

HR_INLINE void hr_add64(const hr_team *team, uint64_t *place, uint64_t amount)
{
    if (hr_is_alone(team))
        *place += amount;
    else
        __atomic_fetch_add(place, amount, __ATOMIC_RELAXED);
}

#endif

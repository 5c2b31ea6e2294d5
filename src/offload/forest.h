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

typedef int32_t hr_quad __attribute__((vector_size(16)));
typedef uint32_t hr_unsigned_quad __attribute__((vector_size(16)));

/* Four minima, and the summed weights of the items that reach each. The sums wrap. It starts as HR_NO_MINIMA.
 * Call hr_note_minima for every item; then, if hr_weighs_apart, hr_sync and call hr_weigh_minima for every item. */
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

HR_INLINE void hr_add64(const hr_team *team, uint64_t *place, uint64_t amount)
{
    if (hr_is_alone(team))
        *place += amount;
    else
        __atomic_fetch_add(place, amount, __ATOMIC_RELAXED);
}

#endif

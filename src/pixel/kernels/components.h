/* Joins the sorted digis that touch, by union-find. No step works module by module, so none has a limit or waits for
 * one. */
#ifndef HR_PIXEL_COMPONENTS_H
#define HR_PIXEL_COMPONENTS_H

#include "offload/columns.h"
#include "offload/union_find.h"
#include "pixel/kernels/digi_order.h"

/* The first digi of the module of `end` that is not before `pixel`. */
HR_INLINE int32_t hr_find_pixel(hr_sorted_digis sorted, int32_t end, int32_t pixel)
{
    int32_t low = 0, module = sorted.module[end];
    while (low < end) {
        int32_t middle = low + (end - low) / 2;
        if (sorted.module[middle] < module || sorted.pixel[middle] < pixel)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

/* Each digi gets an earlier neighbour as its parent. The earlier neighbours touch each other, and so need no more,
 * unless the pixel beside it is dark and the one diagonally above is lit: then a second link joins their trees. */
HR_INLINE void hr_link_neighbours(hr_team *team, hr_sorted_digis sorted, int32_t *parent)
{
    /* A thread lists its second links in the places of its own digis. */
    hr_pair *links = HR_SCRATCH(team, hr_pair, sorted.n);
    hr_places own = hr_own_places(team, sorted.n);
    int32_t next_link = own.start;
    HR_FOR_LANES (team, i, sorted.n, HR_LANES) {
        hr_ints self = hr_count_from(i), module = hr_load(sorted.module + i), pixel = hr_load(sorted.pixel + i);
        hr_ints beside = pixel - HR_COLUMN_STEP, begin = self, end = self; /* the neighbours in the column before */
        hr_mask is_near = self < sorted.n, has_beside = {0}, has_above = {0};
        for (int32_t back = 1; back <= HR_LOOK_BACK && hr_any(is_near); back += 4) {
            HR_UNROLL
            for (int32_t step = 0; step < 4; step++) {
                int32_t at = i - back - step;
                hr_ints earlier = hr_load(sorted.pixel + at) & (hr_load(sorted.module + at) == module);
                is_near = earlier > beside - 2;
                begin += is_near;
                end += earlier > beside + 1;
                has_beside |= earlier == beside;
                has_above |= earlier == beside + 1;
            }
            is_near &= self < sorted.n;
        }
        has_above |= is_near;
        HR_FOR_CHOSEN (lane, 0, is_near) {
            begin[lane] = hr_find_pixel(sorted, i + lane, beside[lane] - 1);
            end[lane] = hr_find_pixel(sorted, i + lane, beside[lane] + 2);
        }
        hr_mask has_below = (hr_load(sorted.module + i - 1) == module) & (hr_load(sorted.pixel + i - 1) >= pixel - 1);
        hr_ints second = hr_select(has_below, self - 1, begin);
        hr_store(parent + i, hr_select(begin < end, end - 1, self + has_below));
        HR_FOR_CHOSEN (lane, 0, (begin < end) & has_above & ~has_beside & (second != end - 1) & (self < sorted.n)) {
            links[next_link] = (hr_pair){i + lane, second[lane]};
            next_link += own.step;
        }
    }
    hr_barrier(team);
    for (int32_t k = own.start; k < next_link; k += own.step)
        hr_unite(team, parent, links[k].owner, links[k].item);
    hr_barrier(team);
}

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

/* Clusters before the charge cut. */
typedef struct {
    int32_t n;
    int32_t *root;    /* the first sorted digi */
    hr_minima *sides; /* of hr_corner_of over its digis, weighed by their charges */
    uint64_t *charge;
} hr_components;

/* Gives each digi a parent, and lists the roots. */
HR_INLINE hr_components hr_find_components(hr_team *team, hr_sorted_digis sorted, int32_t *parent)
{
    int32_t *picked = HR_SCRATCH(team, int32_t, sorted.n);
    hr_components found = {.root = picked};
    hr_link_neighbours(team, sorted, parent);
    HR_PICK(team, picked, found.n, i, sorted.n, hr_load(parent + i) == hr_count_from(i));
    found.sides = HR_SCRATCH(team, hr_minima, found.n);
    found.charge = HR_SCRATCH(team, uint64_t, found.n);
    return found;
}

/* Row, ~row, column and ~column, so that one minimum gives all four sides of a box. */
HR_INLINE hr_quad hr_corner_of(int32_t pixel)
{
    return (pixel & (hr_quad){UINT16_MAX, UINT16_MAX, -HR_COLUMN_STEP, -HR_COLUMN_STEP}) ^ (hr_quad) { 0, -1, 0, -1 };
}

/* Once each root holds ~component, a lone thread gives the other digis theirs. Most parents are in the same register
 * or in the one before. */
HR_INLINE void hr_label_in_order(const hr_team *team, int32_t *parent, int32_t n)
{
    hr_ints before = {0};
    hr_fill_padding(team, parent, n, -1);
    HR_FOR_LANES (team, i, n, HR_LANES) {
        hr_ints entry = hr_load(parent + i);
        HR_UNROLL
        for (int reach = 1; reach < HR_LANES; reach *= 2)
            entry = hr_select(entry >= i, (hr_ints)hr_permute((hr_floats)entry, entry), entry);
        entry = hr_select(entry >= hr_max(i - HR_LANES, 0), (hr_ints)hr_permute((hr_floats)before, entry), entry);
        if (hr_any(entry >= 0))
            entry = hr_select(entry >= 0, hr_gather(parent, hr_max(entry, hr_ints_of(0))), entry);
        hr_store(parent + i, before = entry);
    }
}

HR_INLINE void hr_add_to_component(hr_sorted_digis sorted, int32_t i, hr_components found, int32_t c)
{
    int32_t charge = sorted.charge[i];
    hr_note_minima(&found.sides[c], hr_corner_of(sorted.pixel[i]), charge);
    found.charge[c] += (uint32_t)charge;
}

/* A lone thread adds each digi to its component: in several places at once, since neighbours wait for each other. */
HR_INLINE void hr_measure_by_digi(const hr_team *team, hr_sorted_digis sorted, int32_t *parent, hr_components found)
{
    enum { N_PLACES = 4 };
    HR_FOR (team, c, found.n) {
        parent[found.root[c]] = ~c;
        found.sides[c] = HR_NO_MINIMA;
        found.charge[c] = 0;
    }
    hr_label_in_order(team, parent, sorted.n);
    int32_t step = sorted.n / N_PLACES;
    HR_FOR (team, i, step) {
        HR_UNROLL
        for (int32_t place = 0; place < N_PLACES; place++)
            hr_add_to_component(sorted, i + place * step, found, ~parent[i + place * step]);
    }
    HR_FOR_RANGE (team, i, N_PLACES * step, sorted.n)
        hr_add_to_component(sorted, i, found, ~parent[i]);
}

/* Whether digi i is under that root. Bit j of `members` says so of digi i - 1 - j, and its parent is mostly one of
 * those. */
HR_INLINE bool hr_is_member(const int32_t *parent, int32_t i, int32_t above, int32_t root, uint32_t members)
{
    while (i - above > 32 && above > root && parent[above] != above)
        above = parent[above];
    return (above == root) | ((uint32_t)(i - 1 - above) < 32 && members >> (i - 1 - above) & 1);
}

/* Several threads would need atomics for that, so each takes a component and looks for its digis. They follow its root,
 * in columns without a gap. */
HR_INLINE void hr_measure_by_component(const hr_team *team, hr_sorted_digis sorted, const int32_t *parent,
                                       hr_components found)
{
    HR_FOR_UNEVEN (team, c, 0, found.n) {
        hr_minima sides = HR_NO_MINIMA;
        uint64_t sum = 0;
        uint32_t members = 0;
        int32_t root = found.root[c], module = sorted.module[root], last = 0;
        HR_SEVERAL (i, root, 1, sorted.n) {
            int32_t pixel[HR_AT_ONCE], charge[HR_AT_ONCE], above[HR_AT_ONCE], next = i_first + HR_AT_ONCE;
            HR_EACH (k, HR_AT_ONCE) {
                pixel[k] = sorted.pixel[i_first + k];
                charge[k] = sorted.charge[i_first + k];
                above[k] = parent[i_first + k];
            }
            int32_t next_module = sorted.module[next], next_pixel = sorted.pixel[next];
            HR_STORE_EACH (i, k) {
                bool is_member = hr_is_member(parent, i, above[k], root, members);
                members = members << 1 | is_member;
                if (is_member) {
                    hr_note_minima(&sides, hr_corner_of(pixel[k]), charge[k]);
                    sum += (uint32_t)charge[k];
                    last = pixel[k];
                }
            }
            if ((next_module != module) | (next_pixel >= (last & -HR_COLUMN_STEP) + 2 * HR_COLUMN_STEP))
                break;
        }
        found.sides[c] = sides;
        found.charge[c] = sum;
    }
}

/* Finds the components' sides and charges. If asked, it also puts ~component in place of each digi's parent. */
HR_INLINE void hr_measure_components(const hr_team *team, hr_sorted_digis sorted, int32_t *parent, hr_components found,
                                     bool labels)
{
    if (hr_is_alone(team)) {
        hr_measure_by_digi(team, sorted, parent, found);
        return;
    }
    hr_measure_by_component(team, sorted, parent, found);
    if (!labels)
        return;
    hr_barrier(team);
    HR_FOR (team, c, found.n)
        parent[found.root[c]] = ~c;
    hr_barrier(team);
    HR_FOR (team, i, sorted.n) {
        int32_t label = i;
        while (label >= 0)
            label = hr_atomic_read(&parent[label]);
        hr_atomic_write(&parent[i], label);
    }
}

/* Lists the components whose module is not negative: by module, and then by their digi of lowest number. */
HR_INLINE int32_t hr_choose_components(hr_team *team, const hr_digis *digis, hr_sorted_digis sorted,
                                       const int32_t *parent, const int32_t *module, int32_t n, int32_t n_modules,
                                       int32_t *chosen)
{
    if (sorted.came_in_order || !digis->has_order) {
        HR_PICK(team, chosen, n, c, n, hr_load(module + c) >= 0);
        return n;
    }
    uint64_t *lowest = HR_SCRATCH(team, uint64_t, n);
    HR_FOR (team, c, n)
        lowest[c] = UINT64_MAX;
    hr_barrier(team);
    HR_FOR (team, i, sorted.n)
        hr_shared_min64(team, &lowest[~parent[i]], hr_number_key(hr_digi_number(digis, sorted.digi[i])));
    return hr_sort(team, module, lowest, n, n_modules, (hr_lists){HR_SCRATCH(team, int32_t, n_modules + 2), chosen});
}

#endif

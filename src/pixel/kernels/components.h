/* Joins the sorted digis that touch, by union-find. No step works module by module, so none has a limit or waits for
 * one. */
#ifndef HR_PIXEL_COMPONENTS_H
#define HR_PIXEL_COMPONENTS_H

#include "offload/columns.h"
#include "offload/union_find.h"
#include "pixel/kernels/cluster_box.h"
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
 * unless the pixel beside it is dark and the one diagonally above is lit: then a second link is listed. */
HR_INLINE void hr_link_neighbours(const hr_team *team, hr_sorted_digis sorted, int32_t *parent, hr_pair *links,
                                  int32_t *n_links)
{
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
        if (hr_any(is_near)) {
            has_above |= is_near;
            for (int lane = 0; lane < HR_LANES; lane++)
                if (is_near[lane]) {
                    begin[lane] = hr_find_pixel(sorted, i + lane, beside[lane] - 1);
                    end[lane] = hr_find_pixel(sorted, i + lane, beside[lane] + 2);
                }
        }
        hr_mask has_below = (hr_load(sorted.module + i - 1) == module) & (hr_load(sorted.pixel + i - 1) >= pixel - 1);
        hr_ints second = hr_select(has_below, self - 1, begin);
        hr_store(parent + i, hr_select(begin < end, end - 1, self + has_below));
        uint32_t has_second =
            hr_bits((begin < end) & has_above & ~has_beside & (second != end - 1) & (self < sorted.n));
        for (; has_second; has_second &= has_second - 1) {
            int lane = HR_LANES == 1 ? 0 : __builtin_ctz(has_second);
            links[hr_shared_add(team, n_links, 1)] = (hr_pair){i + lane, second[lane]};
        }
    }
    hr_barrier(team);
}

/* Clusters before the charge cut. */
typedef struct {
    int32_t n;
    int32_t *root;    /* the first sorted digi */
    hr_minima *sides; /* of hr_corner_of over its digis, weighed by their charges */
    uint64_t *charge;
} hr_components;

/* Lists the roots, and puts ~component in place of each root's parent. */
HR_INLINE hr_components hr_find_components(hr_team *team, hr_sorted_digis sorted, int32_t *parent)
{
    int32_t *picked = HR_SCRATCH(team, int32_t, sorted.n), *n_links = HR_SCRATCH(team, int32_t, 1);
    hr_pair *links = HR_SCRATCH(team, hr_pair, sorted.n);
    hr_components found = {.root = picked};
    hr_team_fill(team, n_links, 1, 0);
    hr_link_neighbours(team, sorted, parent, links, n_links);
    HR_FOR (team, k, *n_links)
        hr_unite(team, parent, links[k].owner, links[k].item);
    hr_barrier(team);
    HR_PICK(team, picked, found.n, i, sorted.n, hr_load(parent + i) == hr_count_from(i));
    found.sides = HR_SCRATCH(team, hr_minima, found.n);
    found.charge = HR_SCRATCH(team, uint64_t, found.n);
    HR_FOR (team, c, found.n)
        parent[picked[c]] = ~c;
    hr_barrier(team);
    return found;
}

/* Row, ~row, column and ~column, so that one minimum gives all four sides of a box. */
HR_INLINE hr_quad hr_corner_of(int32_t pixel)
{
    return (pixel & (hr_quad){UINT16_MAX, UINT16_MAX, -HR_COLUMN_STEP, -HR_COLUMN_STEP}) ^ (hr_quad) { 0, -1, 0, -1 };
}

/* hr_settle_label for a lone thread. A parent is in an earlier register, and so has its label, or in the same one. */
HR_INLINE void hr_label_in_order(const hr_team *team, int32_t *parent, int32_t n)
{
    hr_fill_padding(team, parent, n, -1);
    HR_FOR_LANES (team, i, n, HR_LANES) {
        hr_ints entry = hr_load(parent + i);
        hr_mask is_earlier = (entry >= 0) & (entry < i);
        entry = hr_select(is_earlier, hr_gather(parent, hr_select(is_earlier, entry, hr_ints_of(0))), entry);
        HR_UNROLL
        for (int reach = 1; reach < HR_LANES; reach *= 2)
            entry = hr_select(entry >= 0, (hr_ints)hr_permute((hr_floats)entry, entry), entry);
        hr_store(parent + i, entry);
    }
}

/* One thread adds each digi to its component. Several would need atomics for that, so each takes a component and looks
 * for its digis: they follow its root, in columns without a gap. */
HR_INLINE void hr_measure_components(const hr_team *team, hr_sorted_digis sorted, int32_t *parent, hr_components found)
{
    if (hr_is_alone(team)) {
        hr_label_in_order(team, parent, sorted.n);
        HR_FOR (team, c, found.n) {
            found.sides[c] = HR_NO_MINIMA;
            found.charge[c] = 0;
        }
        HR_FOR (team, i, sorted.n) {
            int32_t c = ~parent[i], charge = sorted.charge[i];
            hr_note_minima(&found.sides[c], hr_corner_of(sorted.pixel[i]), charge);
            found.charge[c] += (uint32_t)charge;
        }
        return;
    }
    HR_FOR (team, i, sorted.n)
        hr_settle_label(parent, i);
    hr_barrier(team);
    HR_FOR (team, c, found.n) {
        hr_minima sides = HR_NO_MINIMA;
        uint64_t charge = 0;
        int32_t i = found.root[c], module = sorted.module[i], end = INT32_MAX;
        for (; sorted.module[i] == module && sorted.pixel[i] < end; i++)
            if (parent[i] == ~c) {
                hr_note_minima(&sides, hr_corner_of(sorted.pixel[i]), sorted.charge[i]);
                charge += (uint32_t)sorted.charge[i];
                end = (sorted.pixel[i] & -HR_COLUMN_STEP) + 2 * HR_COLUMN_STEP;
            }
        found.sides[c] = sides;
        found.charge[c] = charge;
    }
    hr_barrier(team);
}

/* The components by module, and then by their digi of lowest number, as scratch. It overwrites `sorted.first`. */
HR_INLINE int32_t *hr_order_by_first_digi(hr_team *team, const hr_digis *digis, hr_sorted_digis sorted,
                                          const int32_t *parent, int32_t n_components, int32_t n_modules)
{
    int32_t *first = sorted.first;
    int32_t *lowest = HR_SCRATCH(team, int32_t, n_components);
    hr_team_fill(team, lowest, n_components, INT32_MAX);
    HR_FOR (team, i, sorted.n)
        hr_shared_min(team, &lowest[~parent[i]], hr_digi_number(digis, sorted.digi[i]));
    HR_FOR (team, m, n_modules + 1)
        first[m] = first[m] < sorted.n ? ~parent[first[m]] : n_components;
    hr_barrier(team);
    const hr_keyed *order = hr_sort_lists(team, first, n_modules, lowest);
    HR_FOR (team, k, n_components)
        lowest[k] = hr_item_of(order[k]);
    hr_fill_padding(team, lowest, n_components, 0);
    hr_barrier(team);
    return lowest;
}

/* Lists those whose module is not negative: in that order, or rising if it is NULL. */
HR_INLINE int32_t hr_choose_components(const hr_team *team, const int32_t *module, int32_t n_components,
                                       const int32_t *order, int32_t *chosen)
{
    int32_t n = 0;
    HR_PICK(team, chosen, n, k, n_components,
            (order ? hr_gather(module, hr_load(order + k)) : hr_load(module + k)) >= 0);
    HR_FOR (team, k, order ? n : 0)
        chosen[k] = order[chosen[k]];
    hr_barrier(team);
    return n;
}

#endif

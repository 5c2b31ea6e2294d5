/* Digis to clusters. The digis are put in the order of module, column and row, where a pixel's neighbours come just
 * before it; a union-find then joins them. No step works module by module, so none has a limit or waits for one. */
#include "pixel/clusters.h"

#include "offload/transpose.h"
#include "offload/union_find.h"
#include "pixel/kernels/cluster_box.h"
#include "pixel/kernels/digi_order.h"

enum {
    COLUMN = 1 << 16,    /* from a pixel to the one in the next column */
    MARGIN = 2 * COLUMN, /* added to the sorted pixels, so that 0 is next to none */
    LOOK_BACK = 16       /* neighbours that are further back are found by bisection */
};

/* The digis that are valid. `module` and `pixel` can be read from -LOOK_BACK on. */
typedef struct {
    int32_t n;
    int32_t *digi, *module, *pixel, *charge;
    const int32_t *first_run, *first_of_run; /* by module, and by run */
} sorted_digis;

HR_INLINE sorted_digis take_sorted(hr_team *team, int32_t n, int32_t *digi)
{
    sorted_digis sorted = {.n = n, .digi = digi, .charge = HR_SCRATCH(team, int32_t, n)};
    sorted.module = HR_SCRATCH(team, int32_t, n + LOOK_BACK) + LOOK_BACK;
    sorted.pixel = HR_SCRATCH(team, int32_t, n + LOOK_BACK) + LOOK_BACK;
    if (!hr_is_running(team))
        return sorted;
    HR_FOR (team, i, LOOK_BACK)
        sorted.module[-1 - i] = sorted.pixel[-1 - i] = -1;
    return sorted;
}

/* Raw data come in long runs of one module, so it is the runs that are sorted. Digis keep their order in a module. */
HR_INLINE sorted_digis group_by_module(hr_team *team, hr_digis digis, int32_t n_modules)
{
    int32_t n_runs = 0, *start = HR_SCRATCH(team, int32_t, digis.n + 2);
    if (!hr_is_running(team))
        return (sorted_digis){0};
    /* start[r] is the digi before run r, and start[r + 1] its last. */
    HR_PICK(team, start + 1, n_runs, i, digis.n - 1, hr_load(digis.module + i) != hr_load(digis.module + i + 1));
    n_runs += digis.n > 0;
    int32_t *module = HR_SCRATCH(team, int32_t, n_runs), *place = HR_SCRATCH(team, int32_t, n_runs + 1);
    hr_lists runs = hr_scratch_lists(team, n_modules, n_runs);
    if (!hr_is_running(team))
        return (sorted_digis){0};
    if (team->rank == 0) {
        start[n_runs] = digis.n - 1;
        start[0] = -1;
    }
    hr_barrier(team);
    HR_FOR (team, run, n_runs)
        module[run] = digis.module[start[run + 1]];
    hr_barrier(team);
    if ((hr_sort(team, module, NULL, n_runs, n_modules, runs), !hr_is_running(team)))
        return (sorted_digis){0};
    const int32_t *order = runs.values;
    n_runs = runs.first[n_modules];
    HR_FOR (team, k, n_runs)
        place[k] = start[order[k] + 1] - start[order[k]];
    int32_t n = hr_team_offsets(team, place, n_runs), *kept = HR_KEEP(team, int32_t, n);
    sorted_digis sorted = take_sorted(team, n, kept);
    sorted.first_run = runs.first;
    sorted.first_of_run = place;
    if (!hr_is_running(team))
        return sorted;
    HR_FOR_RUNS (team, k, part, n_runs, 8) {
        int32_t from = start[order[k]] + 1, to = place[k], length = place[k + 1] - to, its_module = module[order[k]];
        HR_FOR_PART_LANES (team, i, part, length, count) {
            hr_store_some(sorted.digi + to + i, hr_count_from(from + i), count);
            hr_store_some(sorted.module + to + i, hr_ints_of(its_module), count);
            hr_store_some(sorted.pixel + to + i, hr_load(digis.pixel + from + i) + MARGIN, count);
            hr_store_some(sorted.charge + to + i, hr_load(digis.signal + from + i) & UINT16_MAX, count);
        }
    }
    hr_barrier(team);
    hr_fill_padding(team, sorted.module, n, -1);
    hr_fill_padding(team, sorted.pixel, n, INT32_MAX);
    hr_barrier(team);
    return sorted;
}

HR_INLINE bool is_in_pixel_order(const hr_team *team, sorted_digis sorted)
{
    hr_mask falls = {0};
    HR_FOR_LANES (team, i, sorted.n, HR_LANES)
        falls |= (hr_load(sorted.module + i) == hr_load(sorted.module + i - 1)) &
                 (hr_load(sorted.pixel + i) < hr_load(sorted.pixel + i - 1));
    return !hr_team_any(team, hr_any(falls));
}

/* `first` gets where each module's digis start. */
HR_INLINE void locate_modules(const hr_team *team, sorted_digis sorted, int32_t n_modules, int32_t *first)
{
    HR_FOR (team, m, n_modules + 1)
        first[m] = sorted.first_of_run[sorted.first_run[m]];
    hr_barrier(team);
}

HR_INLINE void sort_by_pixel(hr_team *team, hr_digis digis, sorted_digis sorted, const int32_t *first,
                             int32_t n_modules)
{
    size_t mark = team->scratch;
    const hr_keyed *order = hr_sort_lists(team, first, n_modules, sorted.pixel);
    if (!order)
        return;
    int32_t *digi = sorted.charge; /* until they are all moved */
    HR_FOR (team, i, sorted.n) {
        sorted.pixel[i] = hr_key_of(order[i]);
        digi[i] = sorted.digi[hr_item_of(order[i])];
    }
    hr_barrier(team);
    HR_FOR (team, i, sorted.n) {
        sorted.digi[i] = digi[i];
        sorted.charge[i] = digis.signal[digi[i]] & UINT16_MAX;
    }
    hr_barrier(team);
    team->scratch = mark;
}

/* Whether the sorted digis from `i` on are the same pixels as those before them. */
HR_INLINE hr_mask repeats(sorted_digis sorted, int32_t i)
{
    return (hr_load(sorted.module + i) == hr_load(sorted.module + i - 1)) &
           (hr_load(sorted.pixel + i) == hr_load(sorted.pixel + i - 1)) & (hr_count_from(i) < sorted.n);
}

HR_INLINE bool has_repeats(const hr_team *team, sorted_digis sorted)
{
    hr_mask found = {0};
    HR_FOR_LANES (team, i, sorted.n, HR_LANES)
        found |= repeats(sorted, i);
    return hr_team_any(team, hr_any(found));
}

HR_INLINE bool is_same_pixel(sorted_digis sorted, int32_t i, int32_t other)
{
    return other < sorted.n && sorted.module[other] == sorted.module[i] && sorted.pixel[other] == sorted.pixel[i];
}

/* A chip that sends a pixel twice is faulty, and neither charge can be trusted. `first` follows the digis that stay. */
HR_INLINE sorted_digis drop_repeats(hr_team *team, sorted_digis all, int32_t *first, int32_t n_modules)
{
    int32_t *place = HR_SCRATCH(team, int32_t, all.n + 1);
    if (!hr_is_running(team))
        return all;
    HR_FOR (team, i, all.n)
        place[i] = !is_same_pixel(all, i, i - 1) && !is_same_pixel(all, i, i + 1);
    int32_t n = hr_team_offsets(team, place, all.n), *kept = HR_KEEP(team, int32_t, n);
    sorted_digis left = take_sorted(team, n, kept);
    if (!hr_is_running(team))
        return all;
    HR_FOR (team, i, all.n)
        if (place[i + 1] > place[i]) {
            left.digi[place[i]] = all.digi[i];
            left.module[place[i]] = all.module[i];
            left.pixel[place[i]] = all.pixel[i];
            left.charge[place[i]] = all.charge[i];
        }
    HR_FOR (team, m, n_modules + 1)
        first[m] = place[first[m]];
    hr_fill_padding(team, left.module, n, -1);
    hr_fill_padding(team, left.pixel, n, INT32_MAX);
    hr_barrier(team);
    return left;
}

/* The first digi of the module of `end` that is not before `pixel`. */
HR_INLINE int32_t bisect(sorted_digis sorted, int32_t end, int32_t pixel)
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
HR_INLINE void link_neighbours(const hr_team *team, sorted_digis sorted, int32_t *parent, hr_pair *links,
                               int32_t *n_links)
{
    HR_FOR_LANES (team, i, sorted.n, HR_LANES) {
        hr_ints self = hr_count_from(i), module = hr_load(sorted.module + i), pixel = hr_load(sorted.pixel + i);
        hr_ints beside = pixel - COLUMN, begin = self, end = self; /* the neighbours in the column before */
        hr_mask is_near = self < sorted.n, has_beside = {0}, has_above = {0};
        for (int32_t back = 1; back <= LOOK_BACK && hr_any(is_near); back += 4) {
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
                    begin[lane] = bisect(sorted, i + lane, beside[lane] - 1);
                    end[lane] = bisect(sorted, i + lane, beside[lane] + 2);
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
    hr_minima *sides; /* of corner_of over its digis, weighed by their charges */
    uint64_t *charge;
} components;

/* Lists the roots, and puts ~component in place of each root's parent. */
HR_INLINE components find_components(hr_team *team, sorted_digis sorted, int32_t *parent)
{
    int32_t *picked = HR_SCRATCH(team, int32_t, sorted.n), *n_links = HR_SCRATCH(team, int32_t, 1);
    hr_pair *links = HR_SCRATCH(team, hr_pair, sorted.n);
    components found = {.root = picked};
    if (!hr_is_running(team))
        return found;
    hr_team_fill(team, n_links, 1, 0);
    link_neighbours(team, sorted, parent, links, n_links);
    HR_FOR (team, k, *n_links)
        hr_unite(team, parent, links[k].owner, links[k].item);
    hr_barrier(team);
    HR_PICK(team, picked, found.n, i, sorted.n, hr_load(parent + i) == hr_count_from(i));
    found.sides = HR_SCRATCH(team, hr_minima, found.n);
    found.charge = HR_SCRATCH(team, uint64_t, found.n);
    if (!hr_is_running(team))
        return found;
    HR_FOR (team, c, found.n) {
        parent[picked[c]] = ~c;
        found.sides[c] = HR_NO_MINIMA;
        found.charge[c] = 0;
    }
    hr_barrier(team);
    return found;
}

/* Row, ~row, column and ~column, so that one minimum gives all four sides of a box. */
HR_INLINE hr_quad corner_of(int32_t pixel)
{
    return (pixel & (hr_quad){UINT16_MAX, UINT16_MAX, -COLUMN, -COLUMN}) ^ (hr_quad) { 0, -1, 0, -1 };
}

HR_INLINE void measure_components(const hr_team *team, sorted_digis sorted, int32_t *parent, components found)
{
    HR_FOR (team, i, sorted.n) {
        int32_t c = hr_settle_label(parent, i);
        hr_note_minima(team, &found.sides[c], corner_of(sorted.pixel[i]), sorted.charge[i]);
        hr_shared_add64(team, &found.charge[c], (uint32_t)sorted.charge[i]);
    }
    hr_barrier(team);
    HR_FOR (team, i, hr_weighs_apart(team) ? sorted.n : 0)
        hr_weigh_minima(&found.sides[~parent[i]], corner_of(sorted.pixel[i]), sorted.charge[i]);
    hr_barrier(team);
}

/* The components by module, and then by their digi of lowest number, as scratch. It overwrites `first`. */
HR_INLINE int32_t *order_by_first_digi(hr_team *team, const hr_digis *digis, sorted_digis sorted, const int32_t *parent,
                                       int32_t n_components, int32_t *first, int32_t n_modules)
{
    int32_t *lowest = HR_SCRATCH(team, int32_t, n_components);
    if (!hr_is_running(team))
        return NULL;
    hr_team_fill(team, lowest, n_components, INT32_MAX);
    HR_FOR (team, i, sorted.n)
        hr_shared_min(team, &lowest[~parent[i]], hr_digi_number(digis, sorted.digi[i]));
    HR_FOR (team, m, n_modules + 1)
        first[m] = first[m] < sorted.n ? ~parent[first[m]] : n_components;
    hr_barrier(team);
    const hr_keyed *order = hr_sort_lists(team, first, n_modules, lowest);
    if (!order)
        return NULL;
    HR_FOR (team, k, n_components)
        lowest[k] = hr_item_of(order[k]);
    hr_fill_padding(team, lowest, n_components, 0);
    hr_barrier(team);
    return lowest;
}

/* Lists those whose module is not negative: in that order, or rising if it is NULL. */
HR_INLINE int32_t choose(const hr_team *team, const int32_t *module, int32_t n_components, const int32_t *order,
                         int32_t *chosen)
{
    int32_t n = 0;
    HR_PICK(team, chosen, n, k, n_components,
            (order ? hr_gather(module, hr_load(order + k)) : hr_load(module + k)) >= 0);
    HR_FOR (team, k, order ? n : 0)
        chosen[k] = order[chosen[k]];
    hr_barrier(team);
    return n;
}

HR_INLINE hr_ints end_charge(hr_floats sum)
{
    return hr_select((hr_uints)sum < HR_MAX_END_CHARGE, (hr_ints)sum, hr_ints_of(HR_MAX_END_CHARGE));
}

HR_INLINE void fill_clusters(const hr_team *team, components found, const int32_t *module, const int32_t *charge,
                             hr_clusters clusters)
{
    HR_FOR_LANES (team, k, clusters.n, HR_LANES) {
        hr_ints c = hr_select(hr_count_from(k) < clusters.n, hr_load(clusters.component + k),
                              hr_ints_of(clusters.component[k]));
        hr_members box = hr_gather_members(&found.sides->least, 2 * c);
        hr_members ends = hr_gather_members(&found.sides->weight, 2 * c);
        hr_store(clusters.module + k, hr_gather(module, c));
        hr_store(clusters.charge + k, hr_gather(charge, c));
        hr_store(clusters.min_row + k, (hr_ints)box.member[0]);
        hr_store(clusters.max_row + k, ~(hr_ints)box.member[1]);
        hr_store(clusters.min_col + k, ((hr_ints)box.member[2] - MARGIN) >> 16);
        hr_store(clusters.max_col + k, (~(hr_ints)box.member[3] - MARGIN) >> 16);
        hr_store(clusters.q_min_row + k, end_charge(ends.member[0]));
        hr_store(clusters.q_max_row + k, end_charge(ends.member[1]));
        hr_store(clusters.q_min_col + k, end_charge(ends.member[2]));
        hr_store(clusters.q_max_col + k, end_charge(ends.member[3]));
    }
}

HR_INLINE void find_clusters(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    if (hr_is_stopped(team, args, e))
        return;
    const hr_digis digis = args->events[e].digis;
    int32_t n_modules = args->config.geometry.n_modules, *first = HR_SCRATCH(team, int32_t, n_modules + 1);
    sorted_digis sorted = group_by_module(team, digis, n_modules);
    if (!hr_is_running(team))
        return;
    bool was_in_order = is_in_pixel_order(team, sorted);
    if (!was_in_order || digis.number)
        locate_modules(team, sorted, n_modules, first);
    if (!was_in_order)
        sort_by_pixel(team, digis, sorted, first, n_modules);
    if (!hr_is_running(team))
        return;
    if (args->config.settings.readout.repeated_pixels == HR_DROP_REPEATS && has_repeats(team, sorted)) {
        locate_modules(team, sorted, n_modules, first);
        sorted = drop_repeats(team, sorted, first, n_modules);
    }
    int32_t *parent = HR_KEEP(team, int32_t, sorted.n);
    components found = find_components(team, sorted, parent);
    int32_t *chosen = HR_KEEP(team, int32_t, found.n), *module = found.root,
            *charge = HR_SCRATCH(team, int32_t, found.n);
    if (!hr_is_running(team))
        return;
    measure_components(team, sorted, parent, found);

    const int32_t *charge_cut = args->config.readout.charge_cut;
    int64_t n_digis = 0;
    HR_FOR (team, c, found.n) {
        int32_t its_module = sorted.module[found.root[c]];
        charge[c] = found.charge[c] < INT32_MAX ? (int32_t)found.charge[c] : INT32_MAX;
        module[c] = charge[c] > charge_cut[its_module] ? its_module : -1;
    }
    hr_barrier(team);
    const int32_t *order = NULL;
    if (digis.has_order && (digis.number || !was_in_order))
        order = order_by_first_digi(team, &digis, sorted, parent, found.n, first, n_modules);
    if (!hr_is_running(team))
        return;
    int32_t n = choose(team, module, found.n, order, chosen);
    hr_clusters clusters = hr_keep_clusters(team, n);
    if (!hr_is_running(team))
        return;
    clusters.n_sorted = sorted.n;
    clusters.n_components = found.n;
    clusters.digi = sorted.digi;
    clusters.inverted_component = parent;
    clusters.component = chosen;
    fill_clusters(team, found, module, charge, clusters);
    if (args->wanted & HR_BIT(HR_PIXEL_CLUSTERS)) {
        HR_FOR (team, i, sorted.n)
            n_digis += module[~parent[i]] >= 0;
        n_digis = hr_team_sum(team, n_digis);
    }
    if (team->rank == 0) {
        args->events[e].clusters = clusters;
        args->sizes[e].rows[HR_PIXEL_CLUSTERS] = n;
        args->sizes[e].values[HR_PIXEL_CLUSTERS] = (int32_t)n_digis;
    }
}

HR_PIXEL_STEP(hr_find_clusters, find_clusters, 1024)

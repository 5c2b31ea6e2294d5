/* Puts the digis in the order of module, column and row, where a pixel's neighbours come just before it. */
#ifndef HR_PIXEL_DIGI_ORDER_H
#define HR_PIXEL_DIGI_ORDER_H

#include "pixel/clusters.h"
#include "pixel/kernels/short_lists.h"

enum {
    HR_COLUMN_STEP = 1 << 16,             /* from a pixel to the one in the next column */
    HR_PIXEL_MARGIN = 2 * HR_COLUMN_STEP, /* added to the sorted pixels, so that 0 is next to none */
    HR_LOOK_BACK = 16                     /* neighbours that are further back are found by bisection */
};

/* The digis that are valid. `module` and `pixel` can be read from -HR_LOOK_BACK on. */
typedef struct {
    int32_t n;
    int32_t *digi, *module, *pixel, *charge;
    const int32_t *first_run, *first_of_run; /* by module, and by run */
    int32_t *first;                          /* by module; NULL if the digis came in order */
} hr_sorted_digis;

HR_INLINE hr_sorted_digis hr_take_sorted(hr_team *team, int32_t n, int32_t *digi)
{
    hr_sorted_digis sorted = {.n = n, .digi = digi, .charge = HR_SCRATCH(team, int32_t, n)};
    sorted.module = HR_SCRATCH(team, int32_t, n + HR_LOOK_BACK) + HR_LOOK_BACK;
    sorted.pixel = HR_SCRATCH(team, int32_t, n + HR_LOOK_BACK) + HR_LOOK_BACK;
    HR_FOR (team, i, HR_LOOK_BACK)
        sorted.module[-1 - i] = sorted.pixel[-1 - i] = -1;
    return sorted;
}

/* Raw data come in long runs of one module, so it is the runs that are sorted. Digis keep their order in a module. */
HR_INLINE hr_sorted_digis hr_group_by_module(hr_team *team, hr_digis digis, int32_t n_modules)
{
    int32_t n_runs = 0, *start = HR_SCRATCH(team, int32_t, digis.n + 2);
    /* start[r] is the digi before run r, and start[r + 1] its last. */
    HR_PICK(team, start + 1, n_runs, i, digis.n - 1, hr_load(digis.module + i) != hr_load(digis.module + i + 1));
    n_runs += digis.n > 0;
    int32_t *module = HR_SCRATCH(team, int32_t, n_runs), *place = HR_SCRATCH(team, int32_t, n_runs + 1);
    hr_lists runs = hr_scratch_lists(team, n_modules, n_runs);
    HR_SINGLE (team) {
        start[n_runs] = digis.n - 1;
        start[0] = -1;
    }
    hr_barrier(team);
    HR_FOR (team, run, n_runs)
        module[run] = digis.module[start[run + 1]];
    hr_barrier(team);
    n_runs = hr_sort(team, module, NULL, n_runs, n_modules, runs);
    const int32_t *order = runs.values;
    HR_FOR (team, k, n_runs)
        place[k] = start[order[k] + 1] - start[order[k]];
    int32_t n = hr_team_offsets(team, place, n_runs), *kept = HR_KEEP(team, int32_t, n);
    hr_sorted_digis sorted = hr_take_sorted(team, n, kept);
    sorted.first_run = runs.first;
    sorted.first_of_run = place;
    HR_FOR_RUNS (team, k, part, n_runs, 8) {
        int32_t from = start[order[k]] + 1, to = place[k], length = place[k + 1] - to, its_module = module[order[k]];
        HR_FOR_PART_LANES (team, i, part, length, count) {
            hr_store_some(sorted.digi + to + i, hr_count_from(from + i), count);
            hr_store_some(sorted.module + to + i, hr_ints_of(its_module), count);
            hr_store_some(sorted.pixel + to + i, hr_load(digis.pixel + from + i) + HR_PIXEL_MARGIN, count);
            hr_store_some(sorted.charge + to + i, hr_load(digis.signal + from + i) & UINT16_MAX, count);
        }
    }
    hr_barrier(team);
    hr_fill_padding(team, sorted.module, n, -1);
    hr_fill_padding(team, sorted.pixel, n, INT32_MAX);
    hr_barrier(team);
    return sorted;
}

HR_INLINE bool hr_is_in_pixel_order(const hr_team *team, hr_sorted_digis sorted)
{
    hr_mask falls = {0};
    HR_FOR_LANES (team, i, sorted.n, HR_LANES)
        falls |= (hr_load(sorted.module + i) == hr_load(sorted.module + i - 1)) &
                 (hr_load(sorted.pixel + i) < hr_load(sorted.pixel + i - 1));
    return !hr_team_any(team, hr_any(falls));
}

/* `first` gets where each module's digis start. */
HR_INLINE void hr_locate_modules(const hr_team *team, hr_sorted_digis sorted, int32_t n_modules, int32_t *first)
{
    HR_FOR (team, m, n_modules + 1)
        first[m] = sorted.first_of_run[sorted.first_run[m]];
    hr_barrier(team);
}

HR_INLINE void hr_sort_by_pixel(hr_team *team, hr_digis digis, hr_sorted_digis sorted, const int32_t *first,
                                int32_t n_modules)
{
    size_t mark = team->scratch;
    const hr_keyed *order = hr_sort_lists(team, first, n_modules, sorted.pixel);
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
HR_INLINE hr_mask hr_is_repeat(hr_sorted_digis sorted, int32_t i)
{
    return (hr_load(sorted.module + i) == hr_load(sorted.module + i - 1)) &
           (hr_load(sorted.pixel + i) == hr_load(sorted.pixel + i - 1)) & (hr_count_from(i) < sorted.n);
}

HR_INLINE bool hr_has_repeats(const hr_team *team, hr_sorted_digis sorted)
{
    hr_mask found = {0};
    HR_FOR_LANES (team, i, sorted.n, HR_LANES)
        found |= hr_is_repeat(sorted, i);
    return hr_team_any(team, hr_any(found));
}

HR_INLINE bool hr_is_same_pixel(hr_sorted_digis sorted, int32_t i, int32_t other)
{
    return other < sorted.n && sorted.module[other] == sorted.module[i] && sorted.pixel[other] == sorted.pixel[i];
}

/* A chip that sends a pixel twice is faulty, and neither charge can be trusted. `first` follows the digis that stay. */
HR_INLINE hr_sorted_digis hr_drop_repeats(hr_team *team, hr_sorted_digis all, int32_t *first, int32_t n_modules)
{
    int32_t *place = HR_SCRATCH(team, int32_t, all.n + 1);
    HR_FOR (team, i, all.n)
        place[i] = !hr_is_same_pixel(all, i, i - 1) && !hr_is_same_pixel(all, i, i + 1);
    int32_t n = hr_team_offsets(team, place, all.n), *kept = HR_KEEP(team, int32_t, n);
    hr_sorted_digis left = hr_take_sorted(team, n, kept);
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

/* The valid digis by module, column and row. */
HR_INLINE hr_sorted_digis hr_sort_digis(hr_team *team, hr_digis digis, int32_t n_modules, bool drops_repeats)
{
    int32_t *first = HR_SCRATCH(team, int32_t, n_modules + 1);
    hr_sorted_digis sorted = hr_group_by_module(team, digis, n_modules);
    bool was_in_order = hr_is_in_pixel_order(team, sorted);
    hr_locate_modules(team, sorted, n_modules, first);
    if (!was_in_order)
        hr_sort_by_pixel(team, digis, sorted, first, n_modules);
    if (drops_repeats && hr_has_repeats(team, sorted))
        sorted = hr_drop_repeats(team, sorted, first, n_modules);
    sorted.first = was_in_order && !digis.number ? NULL : first;
    return sorted;
}

#endif

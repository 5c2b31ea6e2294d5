/* Puts the digis in the order of module, column and row, where a pixel's neighbours come just before it. */
#ifndef HR_PIXEL_DIGI_ORDER_H
#define HR_PIXEL_DIGI_ORDER_H

#include "pixel/clusters.h"

enum {
    HR_COLUMN_STEP = 1 << 16,             /* from a pixel to the one in the next column */
    HR_PIXEL_MARGIN = 2 * HR_COLUMN_STEP, /* added to the sorted pixels, so that 0 is next to none */
    HR_LOOK_BACK = 16                     /* neighbours that are further back are found by bisection */
};

/* The digis that are valid. `module` and `pixel` can be read from -HR_LOOK_BACK on. */
typedef struct {
    int32_t n;
    int32_t *module, *pixel, *charge;
    int32_t *digi;      /* NULL if they came in order and the table of clusters is not wanted */
    bool came_in_order; /* within each module, by their numbers, and with no pixel twice */
} hr_sorted_digis;

HR_INLINE hr_sorted_digis hr_take_sorted(hr_team *team, int32_t n, bool lists_digis)
{
    hr_sorted_digis sorted = {.n = n, .charge = HR_SCRATCH(team, int32_t, n)};
    sorted.digi = lists_digis ? HR_KEEP(team, int32_t, n) : NULL;
    sorted.module = HR_SCRATCH(team, int32_t, n + HR_LOOK_BACK) + HR_LOOK_BACK;
    sorted.pixel = HR_SCRATCH(team, int32_t, n + HR_LOOK_BACK) + HR_LOOK_BACK;
    HR_FOR (team, i, HR_LOOK_BACK)
        sorted.module[-1 - i] = sorted.pixel[-1 - i] = -1;
    return sorted;
}

HR_INLINE void hr_pad_sorted(const hr_team *team, hr_sorted_digis sorted)
{
    hr_fill_padding(team, sorted.module, sorted.n, -1);
    hr_fill_padding(team, sorted.pixel, sorted.n, INT32_MAX);
}

/* Raw data come in long runs of one module, so it is the runs that are sorted. Digis keep their order in a module. */
HR_INLINE hr_sorted_digis hr_group_by_module(hr_team *team, hr_digis digis, int32_t n_modules, bool lists_digis)
{
    enum { RUNS_AHEAD = 4 };
    int32_t n_runs = 0, *start = HR_SCRATCH(team, int32_t, digis.n + 2);
    /* start[r] is the digi before run r, and start[r + 1] its last. */
    HR_PICK(team, start + 1, n_runs, i, digis.n - 1, hr_load(digis.module + i) != hr_load(digis.module + i + 1));
    n_runs += digis.n > 0;
    int32_t *module = HR_SCRATCH(team, int32_t, n_runs), *place = HR_SCRATCH(team, int32_t, n_runs + 1);
    int32_t *source = HR_SCRATCH(team, int32_t, n_runs);
    hr_lists runs = hr_scratch_lists(team, n_modules, n_runs);
    HR_SINGLE (team) {
        start[n_runs] = digis.n - 1;
        start[0] = -1;
    }
    hr_barrier(team);
    HR_FOR (team, run, n_runs)
        module[run] = digis.module[start[run + 1]];
    n_runs = hr_sort(team, module, NULL, n_runs, n_modules, runs);
    hr_mask falls = {0};
    HR_FOR (team, k, n_runs) {
        int32_t run = runs.values[k], from = start[run] + 1;
        if (k > runs.first[module[run]] && digis.pixel[from] <= digis.pixel[start[runs.values[k - 1] + 1]])
            falls = hr_ints_of(-1);
        place[k] = start[run + 1] - start[run];
        source[k] = from;
    }
    hr_sorted_digis sorted = hr_take_sorted(team, hr_team_offsets(team, place, n_runs), lists_digis);
    HR_FOR_RUNS (team, k, part, n_runs, 16) {
        int32_t from = source[k], to = place[k], length = place[k + 1] - to, its_module = module[runs.values[k]];
        for (int32_t i = 0, later = source[hr_min(k + RUNS_AHEAD, n_runs - 1)]; i < 32; i += HR_ALIGNMENT / 4) {
            hr_prefetch(digis.pixel + later + i);
            hr_prefetch(digis.signal + later + i);
        }
        HR_SEVERAL_OF_PART (i, part, length) {
            hr_ints pixel[HR_AT_ONCE], signal[HR_AT_ONCE];
            HR_LOAD_EACH (i, j) {
                pixel[j] = hr_load(digis.pixel + from + i);
                signal[j] = hr_load(digis.signal + from + i);
                falls |= (hr_load(digis.pixel + from + i + 1) <= pixel[j]) & (hr_count_from(i + 1) < length);
            }
            HR_STORE_EACH (i, j) {
                int32_t count = hr_lanes_to_store(team, i, length);
                hr_store_some(sorted.module + to + i, hr_ints_of(its_module), count);
                hr_store_some(sorted.pixel + to + i, pixel[j] + HR_PIXEL_MARGIN, count);
                hr_store_some(sorted.charge + to + i, signal[j] & UINT16_MAX, count);
                if (lists_digis)
                    hr_store_some(sorted.digi + to + i, hr_count_from(from + i), count);
            }
        }
    }
    hr_pad_sorted(team, sorted);
    sorted.came_in_order = !hr_team_any(team, hr_any(falls));
    return sorted;
}

/* For digis in any order. A chip that sends a pixel twice is faulty, and neither charge can be trusted. */
HR_INLINE hr_sorted_digis hr_sort_by_pixel(hr_team *team, const hr_pixel_config *config, hr_digis digis)
{
    /* A bucket is a strip of a module's columns, with about one digi. */
    int32_t n_modules = config->geometry.n_modules, n_strips = hr_min(digis.n / hr_max(n_modules, 1) + 1, 1024);
    int32_t *bucket = HR_SCRATCH(team, int32_t, digis.n), *is_new = HR_SCRATCH(team, int32_t, digis.n + 1);
    uint64_t *key = HR_SCRATCH(team, uint64_t, digis.n);
    hr_lists order = hr_scratch_lists(team, n_modules * n_strips, digis.n);
    HR_FOR (team, i, digis.n) {
        int32_t module = digis.module[i];
        bucket[i] = -1;
        if (module < 0)
            continue;
        int32_t strip = (digis.pixel[i] >> 16) * n_strips / (int32_t)config->readout.sensors[module].y.n_pixels;
        bucket[i] = module * n_strips + hr_min(strip, n_strips - 1);
        key[i] = (uint64_t)digis.pixel[i];
    }
    int32_t n = hr_sort_and_mark(team, bucket, key, digis.n, n_modules * n_strips, order, is_new), *kept = bucket;
    hr_team_fill(team, is_new + n, 1, 1);
    int32_t keeps_all = config->settings.readout.repeated_pixels == HR_KEEP_REPEATS;
    HR_PICK(team, kept, n, place, n, (keeps_all | (hr_load(is_new + place) & hr_load(is_new + place + 1))) != 0);
    hr_sorted_digis sorted = hr_take_sorted(team, n, true);
    HR_FOR (team, i, n) {
        int32_t digi = sorted.digi[i] = order.values[kept[i]];
        sorted.module[i] = digis.module[digi];
        sorted.pixel[i] = digis.pixel[digi] + HR_PIXEL_MARGIN;
        sorted.charge[i] = digis.signal[digi] & UINT16_MAX;
    }
    hr_pad_sorted(team, sorted);
    hr_barrier(team);
    return sorted;
}

/* The valid digis by module, column and row. */
HR_INLINE hr_sorted_digis hr_sort_digis(hr_team *team, const hr_pixel_config *config, hr_digis digis, bool lists_digis)
{
    size_t mark = team->scratch;
    hr_sorted_digis sorted = {0};
    if (!digis.number)
        sorted = hr_group_by_module(team, digis, config->geometry.n_modules, lists_digis);
    if (sorted.came_in_order)
        return sorted;
    team->scratch = mark;
    return hr_sort_by_pixel(team, config, digis);
}

#endif

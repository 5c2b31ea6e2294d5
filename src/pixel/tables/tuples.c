/* Tuples as a table. */
#include "pixel/stage.h"

enum { MOST_HITS = 64 };

/* The rows by their `tuple` numbers, which must be 0, 1, ... in any order, since the fits refer to them. */
HR_INLINE void order_rows(const hr_team *team, const hr_pixel_args *args, int32_t e, int32_t *row_of)
{
    const hr_tuple_rows *rows = &args->tuples;
    int32_t first = rows->first_row[e], n = rows->first_row[e + 1] - first;
    hr_team_fill(team, row_of, n, INT32_MAX);
    HR_FOR (team, i, n) {
        int32_t t = rows->tuple ? rows->tuple[first + i] : i;
        if (t >= 0 && t < n)
            hr_shared_min(team, &row_of[t], first + i);
    }
    hr_barrier(team);
    HR_FOR (team, i, n) {
        int32_t t = rows->tuple ? rows->tuple[first + i] : i;
        int32_t n_hits = rows->first_value[first + i + 1] - rows->first_value[first + i];
        if (t < 0 || t >= n || row_of[t] != first + i)
            hr_report_fault(team, HR_BAD_TUPLE_NUMBER, i);
        if (n_hits < 3 || n_hits > MOST_HITS)
            hr_report_fault(team, HR_BAD_TUPLE, i);
    }
}

HR_INLINE void read_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_pixel_event *event = hr_event(args, e);
    const hr_tuple_rows *rows = &args->tuples;
    int32_t first = rows->first_row[e], n = rows->first_row[e + 1] - first, *row_of = HR_SCRATCH(team, int32_t, n);
    hr_tuples tuples = {.n = n, .quality = HR_KEEP(team, int32_t, n)};
    tuples.hits = hr_keep_lists(team, n, rows->first_value[first + n] - rows->first_value[first]);
    order_rows(team, args, e, row_of);
    hr_stop_at_fault(team);
    HR_FOR (team, t, n) {
        tuples.hits.first[t] = rows->first_value[row_of[t] + 1] - rows->first_value[row_of[t]];
        int32_t quality = rows->quality ? rows->quality[row_of[t]] : HR_LOOSE;
        tuples.quality[t] = hr_min(hr_max(quality, HR_BAD), HR_LOOSE);
    }
    hr_team_offsets(team, tuples.hits.first, n);
    HR_FOR (team, t, n) {
        const int32_t *number = rows->hits + rows->first_value[row_of[t]];
        for (int32_t i = tuples.hits.first[t]; i < tuples.hits.first[t + 1]; i++) {
            tuples.hits.values[i] = hr_find_hit(&event->hits, *number++);
            if (tuples.hits.values[i] < 0)
                hr_report_fault(team, HR_BAD_TUPLE, row_of[t] - first);
        }
    }
    HR_SINGLE (team)
        event->tuples = tuples;
}

HR_INLINE void write_tuples(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_pixel_event *event = hr_event(args, e);
    const hr_tuples tuples = event->tuples;
    const hr_tuple_rows *rows = &args->tuples;
    int32_t first = rows->first_row[e], first_value = hr_event(args, e)->first_value[HR_PIXEL_TUPLES];
    HR_FOR (team, t, tuples.n) {
        rows->tuple[first + t] = t;
        rows->quality[first + t] = tuples.quality[t];
        rows->n_hits[first + t] = tuples.hits.first[t + 1] - tuples.hits.first[t];
        rows->first_value[first + t] = first_value + tuples.hits.first[t];
    }
    HR_FOR (team, i, tuples.hits.first[tuples.n])
        rows->hits[first_value + i] = hr_hit_number(&event->hits, tuples.hits.values[i]);
}

HR_PIXEL_STEP(hr_read_tuples, HR_RUN_TEAMS, read_tuples, 256)
HR_PIXEL_STEP(hr_write_tuples, HR_RUN_TEAMS, write_tuples, 256)

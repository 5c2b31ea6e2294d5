/* Doublets and connections as tables: rows of hit numbers. */
#include "pixel/kernels/cells.h"

HR_INLINE void read_doublets(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_pixel_event *event = hr_event(args, e);
    const hr_doublet_rows *rows = &args->doublets;
    int32_t first = rows->first_row[e], n = rows->first_row[e + 1] - first;
    hr_pairs doublets = {n, HR_KEEP(team, hr_pair, n)};
    int32_t *slot_of_hit = HR_SCRATCH(team, int32_t, event->hits.n);
    HR_FOR (team, slot, event->hits.n)
        slot_of_hit[event->binned.hit[slot]] = slot;
    hr_barrier(team);
    HR_FOR (team, d, n) {
        int32_t inner = hr_find_hit(&event->hits, rows->inner[first + d]);
        int32_t outer = hr_find_hit(&event->hits, rows->outer[first + d]);
        if (inner < 0 || outer < 0)
            hr_report_fault(team, inner < 0 ? HR_UNKNOWN_INNER : HR_UNKNOWN_OUTER, d);
        else if (hr_pair_of_hits(&args->config, &event->hits, inner, outer) < 0)
            hr_report_fault(team, HR_UNKNOWN_PAIR, d);
        else
            doublets.at[d] = (hr_pair){slot_of_hit[inner], slot_of_hit[outer]};
    }
    HR_SINGLE (team)
        event->doublets = doublets;
}

HR_INLINE void write_doublets(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_pixel_event *event = hr_event(args, e);
    const hr_doublet_rows *rows = &args->doublets;
    int32_t first = rows->first_row[e], n = event->doublets.n;
    hr_pair *hits = HR_SCRATCH(team, hr_pair, n);
    HR_FOR (team, d, n)
        hits[d] =
            (hr_pair){event->binned.hit[event->doublets.at[d].owner], event->binned.hit[event->doublets.at[d].item]};
    hr_ranking ranking = hr_rank_doublets(team, &args->config, event, hits, n);
    HR_FOR (team, row, ranking.n_places) { /* computed doublets all differ */
        hr_pair doublet = hits[ranking.order[row]];
        rows->inner[first + row] = hr_hit_number(&event->hits, doublet.owner);
        rows->outer[first + row] = hr_hit_number(&event->hits, doublet.item);
        rows->pair[first + row] = hr_pair_of_hits(&args->config, &event->hits, doublet.owner, doublet.item);
    }
}

HR_INLINE void read_connections(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_hits *hits = &hr_event(args, e)->hits;
    const hr_connection_rows *rows = &args->connections;
    int32_t first = rows->first_row[e], n = rows->first_row[e + 1] - first;
    hr_pair *both = HR_SCRATCH(team, hr_pair, 2 * (size_t)n);
    hr_count_work(team, args, HR_WORK_OF_AN_OBJECT * (int64_t)n);
    HR_FOR (team, k, n) {
        int32_t inner = hr_find_hit(hits, rows->inner[first + k]), middle = hr_find_hit(hits, rows->middle[first + k]);
        int32_t outer = hr_find_hit(hits, rows->outer[first + k]);
        if (inner < 0 || middle < 0 || outer < 0 || hr_pair_of_hits(&args->config, hits, inner, middle) < 0 ||
            hr_pair_of_hits(&args->config, hits, middle, outer) < 0)
            hr_report_fault(team, HR_BAD_CONNECTION, k);
        both[2 * (ptrdiff_t)k] = (hr_pair){inner, middle};
        both[2 * k + 1] = (hr_pair){middle, outer};
    }
    hr_stop_at_fault(team);
    hr_make_cells(team, args, e, both, n);
}

HR_INLINE void write_connections(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_hits *hits = &hr_event(args, e)->hits;
    const hr_cells cells = hr_event(args, e)->cells;
    const hr_connection_rows *rows = &args->connections;
    HR_FOR (team, cell, cells.n)
        for (int32_t link = cells.next.first[cell]; link < cells.next.first[cell + 1]; link++) {
            int32_t row = rows->first_row[e] + link;
            rows->inner[row] = hr_hit_number(hits, cells.inner[cell]);
            rows->middle[row] = hr_hit_number(hits, cells.outer[cell]);
            rows->outer[row] = hr_hit_number(hits, cells.outer[cells.next.values[link]]);
        }
}

HR_PIXEL_STEP(hr_read_doublets, HR_RUN_TEAMS, read_doublets, 256)
HR_PIXEL_STEP(hr_write_doublets, HR_RUN_TEAMS, write_doublets, 256)
HR_PIXEL_STEP(hr_read_connections, HR_RUN_TEAMS, read_connections, 256)
HR_PIXEL_STEP(hr_write_connections, HR_RUN_TEAMS, write_connections, 256)

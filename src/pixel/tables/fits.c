/* Fits as a table. */
#include "pixel/fit/tuples.h"

HR_INLINE bool is_sound(const hr_fit_rows *rows, int32_t row)
{
    bool sound = rows->pt[row] >= 0 && rows->var_zip[row] >= FLT_MIN;
#define CHECK(kind, name, role) sound &= hr_is_finite(rows->name[row]);
    HR_FIT_VALUES(CHECK)
    return sound;
}

HR_INLINE void read_fits(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    hr_pixel_event *event = hr_event(args, e);
    const hr_fit_rows *rows = &args->fits;
    int32_t first = rows->first_row[e], n = rows->first_row[e + 1] - first, n_tuples = event->tuples.n;
    int32_t *first_use = HR_SCRATCH(team, int32_t, n_tuples);
    hr_open_fits(team, &args->config.settings, event);
    hr_team_fill(team, first_use, n_tuples, n);
    HR_FOR (team, i, n)
        if (rows->tuple[first + i] >= 0 && rows->tuple[first + i] < n_tuples)
            hr_shared_min(team, &first_use[rows->tuple[first + i]], i);
    hr_barrier(team);
    int32_t count = 0;
    HR_FOR (team, i, n) {
        int32_t row = first + i, t = rows->tuple[row];
        if (t < 0 || t >= n_tuples || first_use[t] != i) {
            hr_report_fault(team, HR_UNKNOWN_TUPLE, i);
        } else if (!is_sound(rows, row)) {
            hr_report_fault(team, HR_BAD_FIT, i);
        } else if (event->tuples.quality[t] != HR_DUPLICATE) {
            count++;
            event->fits.fitted[t] = 1;
#define READ(kind, name, role) event->fits.name[t] = rows->name[row];
            HR_FIT_VALUES(READ)
        }
    }
    hr_count_fits(args, e, count);
}

HR_PIXEL_STEP(hr_read_fits, HR_RUN_TEAMS, read_fits, 256)

HR_INLINE void write_fits(hr_team *team, const hr_pixel_args *args, int32_t e)
{
    const hr_fits_by_tuple *fits = &hr_event(args, e)->fits;
    const hr_fit_rows *rows = &args->fits;
    int32_t n = hr_event(args, e)->tuples.n, *fitted = HR_SCRATCH(team, int32_t, n);
    HR_PICK(team, fitted, n, t, n, hr_load(fits->fitted + t) != 0);
    HR_FOR (team, i, n) {
        int32_t row = rows->first_row[e] + i, t = fitted[i];
        rows->tuple[row] = t;
        rows->charge[row] = fits->q_over_pt[t] < 0 ? -1 : 1;
#define WRITE(kind, name, role) rows->name[row] = fits->name[t];
        HR_FIT_VALUES(WRITE)
    }
}

HR_PIXEL_STEP(hr_write_fits, HR_RUN_TEAMS, write_fits, 256)

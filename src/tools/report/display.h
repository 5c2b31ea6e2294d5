/* One event for the report to draw: hits with their tracks, or ECAL pulses with their fits. */
#ifndef HR_TOOLS_REPORT_DISPLAY_H
#define HR_TOOLS_REPORT_DISPLAY_H

#include "io/source.h"

enum { HR_SHOWN_PULSES = 6 };

/* What is drawn. The first run settles what the user has left open, so that the second shows the same. */
typedef struct {
    int64_t event;
    int32_t rof;
    uint32_t crystals[HR_SHOWN_PULSES];
    int n_crystals;
    bool has_event, has_rof;
} hr_display_choice;

/* Adds "display" or "pulses" to `run`. `results` holds the chosen event, and `arguments` say how it was made: its
 * hits or digis are read or simulated again. `is_ours`: so hepreco's fit with these arguments is that run's. */
hepreco_status hr_add_display(json_t *run, const hr_arguments *arguments, bool is_ours, const hr_dataset *results,
                              hr_display_choice *choice, hr_error *error);

/* Its part for ECAL. `fits` has the out-of-time amplitudes, or is NULL. */
json_t *hr_pulses_as_json(const hepreco_chain *chain, const hepreco_table *digis, const hepreco_table *hits,
                          const hepreco_table *fits, hr_display_choice *choice);

/* A cell of a column of single values, or `otherwise` if the table lacks the column. */
static inline double hr_cell_or(const hepreco_table *table, const char *name, int64_t row, double otherwise)
{
    const hepreco_column *column = hepreco_table_column(table, name);
    return column ? (double)hr_column_value(column, row) : otherwise;
}

#endif

/* Bins objects into plots with error bars, in memory that does not grow with their number. */
#ifndef HR_TOOLS_REPORT_PLOTS_H
#define HR_TOOLS_REPORT_PLOTS_H

#include "io/chain_tools.h"
#include "tools/samples.h"

#include <jansson.h>

typedef struct hr_plots hr_plots;

/* NULL if memory runs out. */
hr_plots *hr_create_plots(const hr_chain_tools *tools);
void hr_destroy_plots(hr_plots *plots);

/* For the chain's scorer. */
hr_samples *hr_plots_samples(hr_plots *plots);

/* Adds one event's results to the distributions. */
void hr_plot_results(hr_plots *plots, const hr_dataset *results);

/* Whether it is a row of that table which failed the selection, which a file may list all the same. */
bool hr_is_rejected_row(const hr_chain_tools *tools, const char *table, const hr_frame *frame, int64_t row);

/* The plots that have points, by their names. NULL if memory ran out. */
json_t *hr_plots_as_json(const hr_plots *plots);

#endif

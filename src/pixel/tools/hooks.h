/* The pixel chain's parts of hr_pixel_tools. */
#ifndef HR_PIXEL_TOOLS_HOOKS_H
#define HR_PIXEL_TOOLS_HOOKS_H

#include "pixel/tools/standalone.h"
#include "tools/explainer.h"
#include "tools/tuner.h"

hepreco_status hr_open_trackml_hits(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error);
hepreco_status hr_open_trackml_truth(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);
hepreco_status hr_open_trackml_cells(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input,
                                     hr_error *error);
hepreco_status hr_open_fit_cases(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error);

/* From our table, or from TrackML's detectors.csv. */
hepreco_status hr_load_pixel_modules(hr_chain_setup *setup, const char *path, hr_error *error);

/* The file of raw data that an input is or holds, in a buffer of PATH_MAX. */
bool hr_find_raw_file(char *file, const char *input);
hepreco_status hr_open_raw_data(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);
hepreco_status hr_load_standalone_conditions(hr_chain_setup *setup, const char *folder, bool needs_all,
                                             hr_error *error);
/* The hits beside the standalone's raw data, and those that 0.1.0 dumped, are measured from the beam but do not say so.
 */
hepreco_status hr_suggest_hit_origin(hr_chain_setup *setup, const char *folder, hr_error *error);
extern const hr_native_format hr_standalone_format;

/* The tables that the chain must keep, for its option "dump". */
#define HR_COUNTED_STAGES "digis,hits,tuples"

/* Of an event of the chain's last run, from raw data on. A stage that it did not reach counts 0. */
hepreco_status hr_count_event(const hepreco_chain *chain, int64_t event, hr_event_counts *counts, hr_error *error);

/* `raw_folder` is NULL if the input is not raw data. */
hepreco_status hr_begin_pixel_checks(hr_chain_setup *setup, const char *raw_folder, hr_error *error);
hepreco_status hr_check_pixel_run(hr_chain_setup *setup, hr_error *error);
bool hr_sum_up_pixel_checks(const hr_chain_setup *setup);
void hr_end_pixel_checks(hr_chain_setup *setup);

extern const hr_explainer hr_pixel_explainer;
extern const hr_tuner hr_pixel_tuner;

#endif

/* All that the report shows of one run. */
#ifndef HR_TOOLS_REPORT_REPORT_RUN_H
#define HR_TOOLS_REPORT_REPORT_RUN_H

#include "tools/report/display.h"

/* Whether the folder or file holds the main result of this chain. */
bool hr_is_output(const hepreco_request *request, const hr_chain_tools *tools, const char *path);

/* The chain that an output's record names, or else that its columns fit best. */
const hr_chain_tools *hr_chain_of_output(const hepreco_request *request, const char *path);

/* Fills the object `run`. The inputs of `given` are the truth that the user named, if any. */
hepreco_status hr_summarise_run(json_t *run, const char *output, const hepreco_request *given,
                                hr_display_choice *choice, hr_error *error);

#endif

/* All that the report shows of one run. */
#ifndef HR_TOOLS_REPORT_REPORT_RUN_H
#define HR_TOOLS_REPORT_REPORT_RUN_H

#include "tools/report/display.h"

/* Fills the object `run`. The inputs of `given` are the truth that the user named, if any. */
hepreco_status hr_summarise_run(json_t *run, const char *output, const hepreco_request *given,
                                hr_display_choice *choice, hr_error *error);

#endif

/* From a survey to a description's pairs, and to its cuts on doublets and connections. */
#ifndef HR_PIXEL_TOOLS_TUNE_WINDOWS_H
#define HR_PIXEL_TOOLS_TUNE_WINDOWS_H

#include "pixel/tools/tune_survey.h"

#include <jansson.h>

/* Each cut is set to lose about the share `tail` of the true objects. The description has "settings" and "layers".
 * It sorts the survey's values. */
hepreco_status hr_choose_windows(hr_survey *survey, double tail, json_t *description, hr_error *error);

/* A number rounded to three digits, as JSON. */
json_t *hr_three_digits(double value);

#endif

/* The pixel chain's special inputs: hooks of cli/frontend.h. */
#ifndef HR_CLI_PIXEL_H
#define HR_CLI_PIXEL_H

#include "cli/frontend.h"

hepreco_status hr_open_trackml_hits(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error);
hepreco_status hr_open_trackml_truth(hr_session *session, const char *path, hr_feed **feed, hr_error *error);
hepreco_status hr_open_fit_cases(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error);

#endif

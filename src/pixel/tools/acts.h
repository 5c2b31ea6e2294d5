/* ACTS's CSV files as input of the pixel chain: hooks of cli/frontend.h. */
#ifndef HR_PIXEL_TOOLS_ACTS_H
#define HR_PIXEL_TOOLS_ACTS_H

#include "io/frontend.h"

hepreco_status hr_open_acts_hits(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error);
hepreco_status hr_open_acts_truth(hr_session *session, const char *path, hr_feed **feed, hr_error *error);

#endif

/* ACTS's CSV files as input of the pixel chain: hooks of io/chain_tools.h. */
#ifndef HR_PIXEL_TOOLS_ACTS_H
#define HR_PIXEL_TOOLS_ACTS_H

#include "io/chain_tools.h"

hepreco_status hr_open_acts_hits(hr_chain_setup *setup, hr_reader *reader, hr_event_reader **input, hr_error *error);
hepreco_status hr_open_acts_truth(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

#endif

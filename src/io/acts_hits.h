/* ACTS's CSV files and TrackML's, which it made, as a chain's input: hooks of io/chain_tools.h. */
#ifndef HR_IO_ACTS_HITS_H
#define HR_IO_ACTS_HITS_H

#include "io/chain_tools.h"

/* The layer at that place in cm, or -1 to leave the hit out. Without this function the hits all stay, with no layer. */
typedef int32_t hr_layer_fn(const hepreco_chain *chain, double r, double z);

hepreco_status hr_open_acts_hits(hr_chain_setup *setup, hr_reader *reader, hr_layer_fn *layer_at,
                                 hr_event_reader **input, hr_error *error);
hepreco_status hr_open_acts_truth(hr_chain_setup *setup, const char *path, hr_layer_fn *layer_at,
                                  hr_event_reader **input, hr_error *error);

#endif

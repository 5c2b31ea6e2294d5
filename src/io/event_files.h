/* A folder with a file of hits for each event, as TrackML and ACTS write them, as one input. */
#ifndef HR_IO_EVENT_FILES_H
#define HR_IO_EVENT_FILES_H

#include "io/chain_setup.h"

typedef hepreco_status hr_open_fn(hr_chain_setup *setup, const char *path, hr_event_reader **input, hr_error *error);

/* Takes the folder's files of one kind, measured hits before simulated ones, in the order of their names, and opens
 * each in turn. Leaves `*input` NULL if there are none. */
hepreco_status hr_open_event_files(hr_chain_setup *setup, const char *folder, hr_open_fn *open, hr_event_reader **input,
                                   hr_error *error);

#endif

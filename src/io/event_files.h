/* A folder with a file of hits for each event, as TrackML and ACTS write them, as one feed. */
#ifndef HR_IO_EVENT_FILES_H
#define HR_IO_EVENT_FILES_H

#include "io/frontend.h"

typedef hepreco_status hr_open_fn(hr_session *session, const char *path, hr_feed **feed, hr_error *error);

/* Takes the folder's files of one kind, measured hits before simulated ones, in the order of their names, and opens
 * each in turn. Leaves `*feed` NULL if there are none. */
hepreco_status hr_open_event_files(hr_session *session, const char *folder, hr_open_fn *open, hr_feed **feed,
                                   hr_error *error);

#endif

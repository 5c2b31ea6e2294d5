/* The pixel chain's special inputs: hooks of cli/frontend.h. */
#ifndef HR_PIXEL_TOOLS_FRONTEND_H
#define HR_PIXEL_TOOLS_FRONTEND_H

#include "io/frontend.h"

hepreco_status hr_open_trackml_hits(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error);
hepreco_status hr_open_trackml_truth(hr_session *session, const char *path, hr_feed **feed, hr_error *error);
hepreco_status hr_open_trackml_cells(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error);
hepreco_status hr_open_fit_cases(hr_session *session, hr_reader *reader, hr_feed **feed, hr_error *error);

/* From our table, or from TrackML's detectors.csv. */
hepreco_status hr_load_pixel_modules(hr_session *session, const char *path, hr_error *error);

/* The file of raw data that an input is or holds, in a buffer of PATH_MAX. */
bool hr_find_raw_file(char *file, const char *input);
hepreco_status hr_open_raw_data(hr_session *session, const char *path, hr_feed **feed, hr_error *error);
hepreco_status hr_load_standalone_conditions(hr_session *session, const char *folder, bool needs_all, hr_error *error);
/* The hits beside the standalone's raw data, and those that 0.1.0 dumped, are measured from the beam but do not say so.
 */
hepreco_status hr_suggest_hit_origin(hr_session *session, const char *folder, hr_error *error);
extern const hr_native_format hr_standalone_format;

/* `raw_folder` is NULL if the input is not raw data. */
hepreco_status hr_begin_pixel_checks(hr_session *session, const char *raw_folder, hr_error *error);
hepreco_status hr_check_pixel_run(hr_session *session, hr_error *error);
bool hr_sum_up_pixel_checks(const hr_session *session);
void hr_end_pixel_checks(hr_session *session);

#endif

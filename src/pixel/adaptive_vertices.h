#ifndef HR_PIXEL_ADAPTIVE_VERTICES_H
#define HR_PIXEL_ADAPTIVE_VERTICES_H

#include "pixel/config.h"

/* Reads the job's table of tracks. Writes the tables adaptive_vertices and adaptive_links. */
hepreco_status HR_NAME(hr_fit_adaptive_vertices)(hr_stream *stream, hr_job *job, const hr_pixel_settings *settings);

#endif

#ifndef HR_ITS_ADAPTIVE_VERTICES_H
#define HR_ITS_ADAPTIVE_VERTICES_H

#include "its/frame.h"

/* Reads the job's table of tracks. Writes the tables adaptive_vertices and adaptive_links. */
void HR_NAME(hr_its_fit_adaptive_vertices)(hr_its_frame *frame);

#endif

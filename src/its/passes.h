/* What the iterations do (passes.c), apart from how their work is cut to fit in memory (kernels/slices.c). */
#ifndef HR_ITS_PASSES_H
#define HR_ITS_PASSES_H

#include "its/exchange.h"

/* Sets the frame's `computed`. */
void HR_NAME(hr_its_plan_stages)(hr_its_frame *frame);

hr_its_pass HR_NAME(hr_its_first_pass)(const hr_its_frame *frame);
/* False after the last. */
bool HR_NAME(hr_its_next_pass)(const hr_its_frame *frame, hr_its_pass *pass);

/* The steps of a pass: tracklets, cells and neighbours, which later passes may share; roads and fits; tracks. */
void HR_NAME(hr_its_build_graph)(hr_its_frame *frame);
void HR_NAME(hr_its_build_fits)(hr_its_frame *frame);
void HR_NAME(hr_its_take_tracks)(hr_its_frame *frame);

/* Takes every ROF through all the passes. */
void HR_NAME(hr_its_run_slices)(hr_its_frame *frame);

#endif

/* The bias and the resolution of the ECAL's amplitudes and times, by subdetector and true amplitude. */
#ifndef HR_ECAL_TOOLS_SCORE_H
#define HR_ECAL_TOOLS_SCORE_H

#include "io/scorer.h"
#include "tools/figures.h"
#include "tools/samples.h"

extern const hr_scorer hr_ecal_scorer;

#endif

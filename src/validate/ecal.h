/* The bias and the resolution of the ECAL's amplitudes and times, by subdetector and true amplitude. */
#ifndef HR_VALIDATE_ECAL_H
#define HR_VALIDATE_ECAL_H

#include "validate/scorer.h"

extern const hr_scorer hr_ecal_scorer;

#endif

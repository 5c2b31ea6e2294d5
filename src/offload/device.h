#ifndef HR_DEVICE_H
#define HR_DEVICE_H

#include "offload/stream.h"

/* Only the device module has these, since it alone links the offload runtime. */
extern const hr_device_calls hr_openmp_device;

#endif

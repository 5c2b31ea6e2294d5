/* The one entry to each variant. */
#include "chain/backend.h"
#include "offload/device.h"
#include "offload/variant.h"

#define DECLARE(kind, run, tools) hr_run_fn HR_NAME(run);
#define LIST(kind, run, tools) HR_NAME(run),
#define QUOTED(name) HR_QUOTE(name)

HR_KINDS(DECLARE)

#ifdef __clang__
#define BUILD __VERSION__ ": " HR_FLAGS
#elif defined __NVCOMPILER
#define BUILD "nvc " QUOTED(__NVCOMPILER_MAJOR__) ": " HR_FLAGS
#else
#define BUILD "gcc " __VERSION__ ": " HR_FLAGS
#endif

#if HR_DEVICE
HEPRECO_API const hr_backend hr_backend_device = {
    HR_DEVICE_IS_HOST ? "host" : "gpu", BUILD, {HR_KINDS(LIST)}, &hr_openmp_device};
#else
const hr_backend HR_NAME(hr_backend) = {QUOTED(HR_VARIANT), BUILD, {HR_KINDS(LIST)}, NULL};
#endif

/* One operation in each kernel, so that tests/amd-code can read what the compiler makes of it. */
#include "offload/lanes.h"

#define PROBE(name, type, result)                                                                                      \
    void probe_##name(type *x)                                                                                         \
    {                                                                                                                  \
        HR_PRAGMA(omp target is_device_ptr(x))                                                                         \
        x[0] = result;                                                                                                 \
    }

PROBE(unfused_f32, hr_floats, x[1] * x[2] + x[3])
PROBE(unfused_f64, hr_doubles, x[1] * x[2] + x[3])
PROBE(fused_f32, hr_floats, hr_fma(x[1], x[2], x[3]))
PROBE(fused_f64, hr_doubles, hr_fma(x[1], x[2], x[3]))
PROBE(divide_f32, hr_floats, x[1] / x[2])
PROBE(divide_f64, hr_doubles, x[1] / x[2])
PROBE(root_f32, hr_floats, hr_sqrt(x[1]))
PROBE(root_f64, hr_doubles, hr_sqrt(x[1]))

#include "sim/scalar.h"

#include "math/elementary.h"

/* Without the instruction, each fused multiply-add is a call into libm: the same bits, but several times slower. */
#ifdef __x86_64__
#define CLONED static __attribute__((target_clones("fma", "default")))
#else
#define CLONED static
#endif

CLONED double sim_log(double x) { return hr_log(hr_doubles_of(x))[0]; }
CLONED double sim_exp(double x) { return hr_exp(hr_doubles_of(x))[0]; }
CLONED double sim_atan2(double y, double x) { return hr_atan2(hr_doubles_of(y), hr_doubles_of(x))[0]; }
CLONED double sim_asinh(double x) { return hr_asinh(hr_doubles_of(x))[0]; }

CLONED void sim_sincos(double x, double *sine, double *cosine)
{
    hr_doubles sines, cosines;
    hr_sincos(hr_doubles_of(x), &sines, &cosines);
    *sine = sines[0];
    *cosine = cosines[0];
}

double hr_sim_log(double x) { return sim_log(x); }
double hr_sim_exp(double x) { return sim_exp(x); }
double hr_sim_atan2(double y, double x) { return sim_atan2(y, x); }
double hr_sim_asinh(double x) { return sim_asinh(x); }
void hr_sim_sincos(double x, double *sine, double *cosine) { sim_sincos(x, sine, cosine); }

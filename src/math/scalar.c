#include "math/scalar.h"

#include "math/elementary.h"

double hr_sim_log(double x) { return hr_log(hr_doubles_of(x))[0]; }
double hr_sim_exp(double x) { return hr_exp(hr_doubles_of(x))[0]; }
double hr_sim_atan2(double y, double x) { return hr_atan2(hr_doubles_of(y), hr_doubles_of(x))[0]; }
double hr_sim_asinh(double x) { return hr_asinh(hr_doubles_of(x))[0]; }

void hr_sim_sincos(double x, double *sine, double *cosine)
{
    hr_doubles sines, cosines;
    hr_sincos(hr_doubles_of(x), &sines, &cosines);
    *sine = sines[0];
    *cosine = cosines[0];
}

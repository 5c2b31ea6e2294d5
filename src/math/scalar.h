/* The functions of src/math for one double. Unlike libm's, they give the same bits on every machine. */
#ifndef HR_MATH_SCALAR_H
#define HR_MATH_SCALAR_H

#define HR_PI 3.14159265358979323846

double hr_sim_log(double x);
double hr_sim_exp(double x);
double hr_sim_atan2(double y, double x);
double hr_sim_asinh(double x);
void hr_sim_sincos(double x, double *sine, double *cosine);

/* For a base above 0. */
static inline double hr_sim_pow(double base, double exponent) { return hr_sim_exp(exponent * hr_sim_log(base)); }

static inline double hr_sim_sinh(double x)
{
    double grown = hr_sim_exp(x);
    return (grown - 1 / grown) / 2;
}

#endif

/* The elementary functions keep the bounds that math/elementary.h states, against MPFR. */
#include "../support.h"
#include "math/elementary.h"

#include <math.h>
#include <mpfr.h>

enum { N_POINTS = 20000 };
typedef enum { ATAN2, ASIN, SIN, COS, LOG, EXP, ASINH, N_FUNCTIONS } function;

static const struct {
    const char *name;
    double ulps, least, greatest; /* of the argument's size */
    bool is_signed;
} claims[N_FUNCTIONS] = {{"atan2", 3, 1e-6, 1e6, true}, {"asin", 4, 1e-6, 1, true},     {"sin", 2, 1e-6, 1e4, true},
                         {"cos", 2, 1e-6, 1e4, true},   {"log", 3, 1e-30, 1e30, false}, {"exp", 2, 1e-6, 87, true},
                         {"asinh", 5, 1e-6, 1e15, true}};

#define DEFINE_EVALUATION(name, lanes, type)                                                                           \
    static double name(function f, double first, double second)                                                        \
    {                                                                                                                  \
        lanes x = lanes##_of((type)first), sine, cosine;                                                               \
        hr_sincos(x, &sine, &cosine);                                                                                  \
        lanes all[N_FUNCTIONS] = {                                                                                     \
            hr_atan2(x, lanes##_of((type)second)), hr_asin(x), sine, cosine, hr_log(x), hr_exp(x), hr_asinh(x)};       \
        return all[f][0];                                                                                              \
    }
DEFINE_EVALUATION(in_single, hr_floats, float)
DEFINE_EVALUATION(in_double, hr_doubles, double)

static double error_in_ulps(function f, double x, double second, bool is_double)
{
    static int (*const exact[N_FUNCTIONS])(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) = {
        NULL, mpfr_asin, mpfr_sin, mpfr_cos, mpfr_log, mpfr_exp, mpfr_asinh};
    MPFR_DECL_INIT(value, 100);
    MPFR_DECL_INIT(other, 100);
    mpfr_set_d(value, is_double ? x : (float)x, MPFR_RNDN);
    mpfr_set_d(other, is_double ? second : (float)second, MPFR_RNDN);
    if (f == ATAN2)
        mpfr_atan2(value, value, other, MPFR_RNDN);
    else
        exact[f](value, value, MPFR_RNDN);
    double ulp = mpfr_zero_p(value) ? DBL_MIN : ldexp(1, (int)mpfr_get_exp(value) - (is_double ? 53 : 24));
    mpfr_sub_d(value, value, (is_double ? in_double : in_single)(f, x, second), MPFR_RNDN);
    return fabs(mpfr_get_d(value, MPFR_RNDN)) / ulp;
}

/* Half of the arguments are even in the logarithm, and half lie around 1, where the reductions change. */
static double argument(function f, unsigned short seed[3])
{
    double size = erand48(seed) < 0.5 ? claims[f].least * pow(claims[f].greatest / claims[f].least, erand48(seed))
                                      : fmin(claims[f].greatest, 4) * erand48(seed) + claims[f].least;
    size = fmin(size, claims[f].greatest);
    return claims[f].is_signed && erand48(seed) < 0.5 ? -size : size;
}

Test(elementary, functions_keep_their_bounds)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int is_double = 0; is_double < 2; is_double++)
        for (function f = 0; f < N_FUNCTIONS; f++) {
            double worst = 0, where = 0;
            for (int i = 0; i < N_POINTS; i++) {
                double x = argument(f, seed), error = error_in_ulps(f, x, argument(f, seed), is_double);
                where = error <= worst ? where : x;
                worst = error <= worst ? worst : isnan(error) ? INFINITY : error;
            }
            cr_expect_leq(worst, claims[f].ulps, "%s(%.17g) is off by %g ulp in %s precision", claims[f].name, where,
                          worst, is_double ? "double" : "single");
        }
    mpfr_free_cache();
}

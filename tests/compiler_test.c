/* Valid C that gcc 11 and 12 get wrong at -O2, unless they have -fstack-reuse=none. It is the track fit's loop, cut
 * down. */
#include <criterion/criterion.h>

static double identity(double x) { return x; }
static double first_of(const double *values) { return values[0]; }

/* The compiler cannot see through these. */
static double (*volatile same)(double) = identity, (*volatile first)(const double *) = first_of;
static volatile int n_hits = 4;

static inline __attribute__((always_inline)) double fit(int n, double x)
{
    double columns[8][3], sum = 0;
    for (int i = 0; i < n; i++)
        columns[i][0] = same(x);
    for (int i = 0; i < n; i++)
        sum += same(1) * columns[i][0];
    return sum;
}

/* The second fit reuses the address that the first took of `columns`. gcc therefore sees no use of that array while
 * `values` is alive, and gives the two one place on the stack. */
Test(compiler, keeps_a_result_apart_from_the_arrays_of_the_next_fit)
{
    double values[16];
    int n = n_hits;
    if (n < 1)
        cr_assert_fail();
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++)
        values[half] = fit(n, half + 1);
    cr_assert_eq(first(values), n);
}

/* The multifit's linear algebra, twice: inline in single precision, and through LAPACK in double. */
#ifndef HR_ECAL_KERNELS_ALGEBRA_H
#define HR_ECAL_KERNELS_ALGEBRA_H

#include "ecal/pulse_model.h"

/* hr_ecal_factor replaces the covariance C by factors, and returns the lanes where it is positive definite. With
 * those, hr_ecal_whiten replaces n vectors, each zero above its row `first`, such that x' C^-1 y is the sum of the
 * products of the whitened x and y, each times hr_ecal_weight.
 *
 * hr_ecal_solve minimises z' H z - 2 f' z over the columns in the set `free`, with the other z at 0. `lean` is positive
 * where a free column's z is, and where raising a bound one would lower the sum. */

#if HR_LAPACK

HR_INLINE hr_mask hr_ecal_factor(hr_reals *covariance)
{
    return hr_narrow_mask(hr_cholesky(HR_ECAL_SAMPLES, covariance));
}

HR_INLINE hr_reals hr_ecal_weight(const hr_reals *factors, int row)
{
    return (void)factors, (void)row, hr_doubles_of(1);
}

HR_INLINE void hr_ecal_whiten(const hr_reals *factors, int n, const int *first, hr_reals vectors[][HR_ECAL_SAMPLES])
{
    (void)first;
    for (int v = 0; v < n; v++)
        hr_forward(HR_ECAL_SAMPLES, factors, vectors[v]);
}

HR_INLINE void hr_ecal_solve(int n, const hr_reals *h, const hr_reals *f, hr_ints free, hr_reals *z, hr_reals *lean)
{
    hr_reals block[HR_TRIANGLE(HR_ECAL_MOST_COLUMNS)];
    int32_t used = free[0];
    for (;;
         used &= ~(1 << (31 - __builtin_clz((unsigned)used)))) { /* a column that depends on the others is left out */
        for (int i = 0; i < n; i++) {
            z[i] = hr_doubles_of(used >> i & 1 ? f[i][0] : 0);
            for (int j = 0; j <= i; j++)
                block[hr_at(i, j)] = hr_doubles_of(used >> i & used >> j & 1 ? h[hr_at(i, j)][0] : i == j);
        }
        if (hr_factor(n, block)[0] || !used)
            break;
    }
    hr_solve(n, block, z);
    for (int i = 0; i < n; i++) {
        lean[i] = f[i];
        for (int j = 0; j < n; j++)
            lean[i] -= h[hr_at(i, j)] * z[j];
        lean[i] = used >> i & 1 ? z[i] : lean[i];
    }
}

#else

/* L D L', with the reciprocals of D on the diagonal. */
HR_INLINE hr_mask hr_ecal_factor(hr_reals *covariance) { return hr_factor(HR_ECAL_SAMPLES, covariance); }

HR_INLINE hr_reals hr_ecal_weight(const hr_reals *factors, int row) { return factors[hr_at(row, row)]; }

HR_INLINE void hr_ecal_whiten(const hr_reals *factors, int n, const int *first, hr_reals vectors[][HR_ECAL_SAMPLES])
{
    HR_EACH (k, HR_ECAL_SAMPLES)
        HR_EACH_RANGE (i, k + 1, HR_ECAL_SAMPLES)
            HR_EACH (v, n)
                if (k >= first[v])
                    vectors[v][i] = hr_fma(factors[hr_at(i, k)], -vectors[v][k], vectors[v][i]);
}

/* L D L' in a fixed order, with 0 for the reciprocal pivot of a bound column, so every lane does the same work. */
HR_INLINE void hr_ecal_solve(int n, const hr_reals *h, const hr_reals *f, hr_ints free, hr_reals *z, hr_reals *lean)
{
    const float least_pivot = 1e-5F; /* of its diagonal element: a smaller one is mostly rounding */
    hr_reals unscaled[HR_TRIANGLE(HR_ECAL_MOST_COLUMNS)], reciprocal[HR_ECAL_MOST_COLUMNS];
    HR_EACH (j, n) {
        HR_EACH_RANGE (i, j, n)
            unscaled[hr_at(i, j)] = h[hr_at(i, j)];
        lean[j] = f[j];
        HR_EACH (k, j) {
            hr_reals minus_l = unscaled[hr_at(j, k)] * -reciprocal[k];
            HR_EACH_RANGE (i, j, n)
                unscaled[hr_at(i, j)] = hr_fma(minus_l, unscaled[hr_at(i, k)], unscaled[hr_at(i, j)]);
            lean[j] = hr_fma(minus_l, lean[k], lean[j]);
        }
        hr_reals pivot = unscaled[hr_at(j, j)];
        hr_mask is_used = ((free & 1 << j) != 0) & (pivot > least_pivot * h[hr_at(j, j)]);
        reciprocal[j] = hr_select(is_used, 1 / pivot, hr_floats_of(0));
    }
    HR_EACH (back, n) {
        int i = n - 1 - back;
        z[i] = lean[i] * reciprocal[i];
        HR_EACH (j, i)
            lean[j] = hr_fma(unscaled[hr_at(i, j)], -z[i], lean[j]);
    }
}

#endif

#endif

/* The functions of algebra.h in the lapack variant, where hr_reals is one double. */
#ifndef HR_ALGEBRA_LAPACK_H
#define HR_ALGEBRA_LAPACK_H

#include "math/lapack.h"

HR_INLINE double *hr_copy_band(int n, int band, const hr_reals *from, double *to)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            to[hr_at(i, j)] = i - j <= band ? from[hr_in_band(band, i, j)][0] : 0;
    return to;
}

HR_INLINE hr_real_mask hr_factor_band(int n, int band, hr_reals *a)
{
    double matrix[HR_TRIANGLE(HR_MAX_ORDER)];
    bool positive = hr_lapack_factor(n, hr_copy_band(n, band, a, matrix));
    for (int i = 0; i < n; i++) {
        positive &= matrix[hr_at(i, i)] > 0; /* LAPACK lets NaN pass */
        for (int j = hr_max(i - band, 0); j <= i; j++)
            a[hr_in_band(band, i, j)] = hr_reals_of(matrix[hr_at(i, j)]);
    }
    return hr_reals_of(positive) > 0;
}

HR_INLINE void hr_solve_band(int n, int band, const hr_reals *factors, hr_reals *b)
{
    double matrix[HR_TRIANGLE(HR_MAX_ORDER)];
    hr_lapack_solve(n, hr_copy_band(n, band, factors, matrix), (double *)b);
}

HR_INLINE void hr_invert(int n, const hr_reals *factors, hr_reals *inverse)
{
    hr_lapack_invert(n, hr_copy_band(n, HR_MAX_ORDER, factors, (double *)inverse));
}

HR_INLINE hr_real_mask hr_cholesky(int n, hr_reals *a)
{
    hr_real_mask positive = hr_factor(n, a);
    for (int i = 0; i < n; i++)
        a[hr_at(i, i)] = 1 / a[hr_at(i, i)];
    return positive;
}

HR_INLINE void hr_substitute(int n, const hr_reals *l, bool backward, hr_reals *b)
{
    double matrix[HR_TRIANGLE(HR_MAX_ORDER)];
    hr_copy_band(n, HR_MAX_ORDER, l, matrix);
    for (int i = 0; i < n; i++)
        matrix[hr_at(i, i)] = 1 / matrix[hr_at(i, i)];
    hr_lapack_substitute(n, matrix, backward, (double *)b);
}

HR_INLINE void hr_forward(int n, const hr_reals *l, hr_reals *b) { hr_substitute(n, l, false, b); }
HR_INLINE void hr_backward(int n, const hr_reals *l, hr_reals *b) { hr_substitute(n, l, true, b); }

HR_INLINE void hr_eigen3(const hr_doubles *a, hr_doubles *values, hr_doubles vectors[3][3])
{
    double matrix[6];
    hr_lapack_eigen3(hr_copy_band(3, HR_MAX_ORDER, a, matrix), (double *)values, (double *)vectors);
}

#endif

/* The functions of algebra.h in the lapack variant, where hr_reals is one double.
 * A lower triangle packed by rows is LAPACK's upper triangle packed by columns, so nothing is transposed.
 * The packed routines start no threads at these sizes, and the _work interfaces allocate nothing. */
#ifndef HR_ALGEBRA_LAPACK_H
#define HR_ALGEBRA_LAPACK_H

#include <lapacke.h>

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
    bool positive = LAPACKE_dpptrf_work(LAPACK_COL_MAJOR, 'U', n, hr_copy_band(n, band, a, matrix)) == 0;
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
    LAPACKE_dpptrs_work(LAPACK_COL_MAJOR, 'U', n, 1, hr_copy_band(n, band, factors, matrix), (double *)b, n ? n : 1);
}

HR_INLINE void hr_invert(int n, const hr_reals *factors, hr_reals *inverse)
{
    LAPACKE_dpptri_work(LAPACK_COL_MAJOR, 'U', n, hr_copy_band(n, HR_MAX_ORDER, factors, (double *)inverse));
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
    LAPACKE_dtptrs_work(LAPACK_COL_MAJOR, 'U', backward ? 'N' : 'T', 'N', n, 1, matrix, (double *)b, n ? n : 1);
}

HR_INLINE void hr_forward(int n, const hr_reals *l, hr_reals *b) { hr_substitute(n, l, false, b); }
HR_INLINE void hr_backward(int n, const hr_reals *l, hr_reals *b) { hr_substitute(n, l, true, b); }

HR_INLINE void hr_eigen3(const hr_doubles *a, hr_doubles *values, hr_doubles vectors[3][3])
{
    double matrix[6], work[9];
    hr_copy_band(3, HR_MAX_ORDER, a, matrix);
    LAPACKE_dspev_work(LAPACK_COL_MAJOR, 'V', 'U', 3, matrix, (double *)values, (double *)vectors, 3, work);
}

#endif

/* The functions of algebra.h in the lapack variant, for one lane type, which has one lane there. */

HR_INLINE double *HR_TYPED(hr_widen)(int n, const HR_REAL *from, double *to)
{
    for (int i = 0; i < n; i++)
        to[i] = from[i][0];
    return to;
}

HR_INLINE void HR_TYPED(hr_narrow)(int n, const double *from, HR_REAL *to)
{
    for (int i = 0; i < n; i++)
        to[i] = HR_REAL_OF(from[i]);
}

HR_INLINE double *HR_TYPED(hr_widen_band)(int n, int band, const HR_REAL *from, double *to)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            to[hr_at(i, j)] = i - j <= band ? from[hr_at(i, j)][0] : 0;
    return to;
}

static inline HR_MASK HR_TYPED(hr_factor)(int n, int band, HR_REAL *a)
{
    double matrix[HR_TRIANGLE(HR_MAX_ORDER)];
    bool positive = hr_lapack_factor(n, HR_TYPED(hr_widen_band)(n, band, a, matrix));
    for (int i = 0; i < n; i++) {
        positive &= matrix[hr_at(i, i)] > 0; /* LAPACK lets NaN pass */
        for (int j = hr_max(i - band, 0); j <= i; j++)
            a[hr_at(i, j)] = HR_REAL_OF(matrix[hr_at(i, j)]);
    }
    return HR_REAL_OF(positive) > 0;
}

static inline void HR_TYPED(hr_solve)(int n, int band, const HR_REAL *factors, HR_REAL *b)
{
    double matrix[HR_TRIANGLE(HR_MAX_ORDER)], vector[HR_MAX_ORDER];
    hr_lapack_solve(n, HR_TYPED(hr_widen_band)(n, band, factors, matrix), HR_TYPED(hr_widen)(n, b, vector));
    HR_TYPED(hr_narrow)(n, vector, b);
}

static inline void HR_TYPED(hr_invert)(int n, const HR_REAL *factors, HR_REAL *inverse)
{
    double matrix[HR_TRIANGLE(HR_MAX_ORDER)];
    hr_lapack_invert(n, HR_TYPED(hr_widen)(HR_TRIANGLE(n), factors, matrix));
    HR_TYPED(hr_narrow)(HR_TRIANGLE(n), matrix, inverse);
}

static inline HR_MASK HR_TYPED(hr_cholesky)(int n, HR_REAL *a)
{
    HR_MASK positive = HR_TYPED(hr_factor)(n, HR_FULL_BAND, a);
    for (int i = 0; i < n; i++)
        a[hr_at(i, i)] = 1 / a[hr_at(i, i)];
    return positive;
}

static inline void HR_TYPED(hr_substitute)(int n, const HR_REAL *l, bool backward, HR_REAL *b)
{
    double matrix[HR_TRIANGLE(HR_MAX_ORDER)], vector[HR_MAX_ORDER];
    HR_TYPED(hr_widen_band)(n, HR_FULL_BAND, l, matrix);
    for (int i = 0; i < n; i++)
        matrix[hr_at(i, i)] = 1 / matrix[hr_at(i, i)];
    hr_lapack_substitute(n, matrix, backward, HR_TYPED(hr_widen)(n, b, vector));
    HR_TYPED(hr_narrow)(n, vector, b);
}

HR_INLINE void HR_TYPED(hr_forward)(int n, const HR_REAL *l, HR_REAL *b) { HR_TYPED(hr_substitute)(n, l, false, b); }
HR_INLINE void HR_TYPED(hr_backward)(int n, const HR_REAL *l, HR_REAL *b) { HR_TYPED(hr_substitute)(n, l, true, b); }

static inline void HR_TYPED(hr_eigen3)(const HR_REAL *a, HR_REAL *values, HR_REAL vectors[3][3])
{
    double matrix[6], wide_values[3], wide_vectors[3][3];
    hr_lapack_eigen3(HR_TYPED(hr_widen)(6, a, matrix), wide_values, (double *)wide_vectors);
    HR_TYPED(hr_narrow)(3, wide_values, values);
    for (int k = 0; k < 3; k++)
        HR_TYPED(hr_narrow)(3, wide_vectors[k], vectors[k]);
}

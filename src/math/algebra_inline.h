/* The factorisations of algebra.h, inline (Golub and Van Loan, Matrix Computations, chapter 4). */
#ifndef HR_ALGEBRA_INLINE_H
#define HR_ALGEBRA_INLINE_H

#ifdef HR_ORDER_VARIES
#define HR_LOOP for
#else
#define HR_LOOP                                                                                                        \
    HR_UNROLL for
#endif

HR_INLINE hr_real_mask hr_factor_band(int n, int band, hr_reals *a)
{
    hr_real_mask positive = hr_reals_of(1) > 0;
    HR_LOOP (int i = 0; i < n; i++) {
        hr_reals *row = a + hr_in_band(band, i, 0), pivot = row[i];
        int first = hr_max(i - band, 0);
        HR_LOOP (int j = first; j < i; j++) /* a row of L D */
            HR_LOOP (int k = first; k < j; k++)
                row[j] = hr_fma(-row[k], a[hr_in_band(band, j, k)], row[j]);
        HR_LOOP (int j = first; j < i; j++) {
            hr_reals l = row[j] * a[hr_in_band(band, j, j)];
            pivot = hr_fma(-l, row[j], pivot);
            row[j] = l;
        }
        positive &= pivot > 0;
        row[i] = 1 / pivot;
    }
    return positive;
}

HR_INLINE void hr_solve_band(int n, int band, const hr_reals *factors, hr_reals *b)
{
    HR_LOOP (int i = 1; i < n; i++)
        HR_LOOP (int k = hr_max(i - band, 0); k < i; k++)
            b[i] = hr_fma(-factors[hr_in_band(band, i, k)], b[k], b[i]);
    HR_LOOP (int i = n - 1; i >= 0; i--) {
        b[i] *= factors[hr_in_band(band, i, i)];
        HR_LOOP (int k = hr_min(i + band, n - 1); k > i; k--)
            b[i] = hr_fma(-factors[hr_in_band(band, k, i)], b[k], b[i]);
    }
}

/* From the last column backwards, by A^-1 = D^-1 L^-1 + (1 - L^T) A^-1. */
HR_INLINE void hr_invert(int n, const hr_reals *factors, hr_reals *inverse)
{
    HR_LOOP (int j = n - 1; j >= 0; j--)
        HR_LOOP (int i = n - 1; i >= j; i--) {
            hr_reals sum = i == j ? factors[HR_TRIANGLE(j) + j] : hr_reals_of(0);
            HR_LOOP (int k = j + 1; k < n; k++)
                sum = hr_fma(-factors[HR_TRIANGLE(k) + j], inverse[hr_at(k, i)], sum);
            inverse[HR_TRIANGLE(i) + j] = sum;
        }
}

HR_INLINE hr_real_mask hr_cholesky(int n, hr_reals *a)
{
    hr_real_mask positive = hr_reals_of(1) > 0;
    HR_LOOP (int i = 0; i < n; i++)
        HR_LOOP (int j = 0; j <= i; j++) {
            hr_reals sum = a[HR_TRIANGLE(i) + j];
            HR_LOOP (int k = 0; k < j; k++)
                sum = hr_fma(-a[HR_TRIANGLE(i) + k], a[HR_TRIANGLE(j) + k], sum);
            if (j == i)
                positive &= sum > 0;
            a[HR_TRIANGLE(i) + j] = j == i ? 1 / hr_sqrt(sum) : sum * a[HR_TRIANGLE(j) + j];
        }
    return positive;
}

HR_INLINE void hr_forward(int n, const hr_reals *l, hr_reals *b)
{
    HR_LOOP (int i = 0; i < n; i++) {
        HR_LOOP (int k = 0; k < i; k++)
            b[i] = hr_fma(-l[HR_TRIANGLE(i) + k], b[k], b[i]);
        b[i] *= l[HR_TRIANGLE(i) + i];
    }
}

HR_INLINE void hr_backward(int n, const hr_reals *l, hr_reals *b)
{
    HR_LOOP (int i = n - 1; i >= 0; i--) {
        HR_LOOP (int k = n - 1; k > i; k--)
            b[i] = hr_fma(-l[HR_TRIANGLE(k) + i], b[k], b[i]);
        b[i] *= l[HR_TRIANGLE(i) + i];
    }
}

#undef HR_LOOP

#endif

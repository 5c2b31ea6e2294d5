/* The factorisations of algebra.h, inline (Golub and Van Loan, Matrix Computations, chapter 4). */
#ifndef HR_ALGEBRA_INLINE_H
#define HR_ALGEBRA_INLINE_H

HR_INLINE hr_real_mask hr_factor_band(int n, int band, hr_reals *a)
{
    hr_real_mask positive = hr_reals_of(1) > 0;
    HR_EACH (i, n) {
        hr_reals *row = a + hr_in_band(band, i, 0), pivot = row[i];
        int first = hr_max(i - band, 0);
        HR_EACH_RANGE (j, first, i) /* a row of L D */
            HR_EACH_RANGE (k, first, j)
                row[j] = hr_fma(-row[k], a[hr_in_band(band, j, k)], row[j]);
        HR_EACH_RANGE (j, first, i) {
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
    HR_EACH_RANGE (i, 1, n)
        HR_EACH_RANGE (k, hr_max(i - band, 0), i)
            b[i] = hr_fma(-factors[hr_in_band(band, i, k)], b[k], b[i]);
    HR_EACH_FALLING (i, 0, n) {
        b[i] *= factors[hr_in_band(band, i, i)];
        HR_EACH_FALLING (k, i + 1, hr_min(i + band + 1, n))
            b[i] = hr_fma(-factors[hr_in_band(band, k, i)], b[k], b[i]);
    }
}

/* From the last column backwards, by A^-1 = D^-1 L^-1 + (1 - L^T) A^-1. */
HR_INLINE void hr_invert(int n, const hr_reals *factors, hr_reals *inverse)
{
    HR_EACH_FALLING (j, 0, n)
        HR_EACH_FALLING (i, j, n) {
            hr_reals sum = i == j ? factors[HR_TRIANGLE(j) + j] : hr_reals_of(0);
            HR_EACH_RANGE (k, j + 1, n)
                sum = hr_fma(-factors[HR_TRIANGLE(k) + j], inverse[hr_at(k, i)], sum);
            inverse[HR_TRIANGLE(i) + j] = sum;
        }
}

HR_INLINE hr_real_mask hr_cholesky(int n, hr_reals *a)
{
    hr_real_mask positive = hr_reals_of(1) > 0;
    HR_EACH (i, n)
        HR_EACH (j, i + 1) {
            hr_reals sum = a[HR_TRIANGLE(i) + j];
            HR_EACH (k, j)
                sum = hr_fma(-a[HR_TRIANGLE(i) + k], a[HR_TRIANGLE(j) + k], sum);
            if (j == i)
                positive &= sum > 0;
            a[HR_TRIANGLE(i) + j] = j == i ? 1 / hr_sqrt(sum) : sum * a[HR_TRIANGLE(j) + j];
        }
    return positive;
}

HR_INLINE void hr_forward(int n, const hr_reals *l, hr_reals *b)
{
    HR_EACH (i, n) {
        HR_EACH (k, i)
            b[i] = hr_fma(-l[HR_TRIANGLE(i) + k], b[k], b[i]);
        b[i] *= l[HR_TRIANGLE(i) + i];
    }
}

HR_INLINE void hr_backward(int n, const hr_reals *l, hr_reals *b)
{
    HR_EACH_FALLING (i, 0, n) {
        HR_EACH_FALLING (k, i + 1, n)
            b[i] = hr_fma(-l[HR_TRIANGLE(k) + i], b[k], b[i]);
        b[i] *= l[HR_TRIANGLE(i) + i];
    }
}

#endif

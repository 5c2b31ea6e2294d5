/* The inline factorisations of algebra.h, for one lane type and one kind of loop. */

HR_INLINE HR_MASK HR_SHAPED(hr_factor)(int n, int band, HR_REAL *a)
{
    HR_MASK positive = HR_REAL_OF(1) > 0;
    HR_LOOP (int i = 0; i < n; i++) {
        HR_REAL *row = a + HR_TRIANGLE(i), pivot = row[i];
        int first = hr_max(i - band, 0);
        HR_LOOP (int j = first; j < i; j++) /* a row of L D */
            HR_LOOP (int k = first; k < j; k++)
                row[j] = hr_fma(-row[k], a[HR_TRIANGLE(j) + k], row[j]);
        HR_LOOP (int j = first; j < i; j++) {
            HR_REAL l = row[j] * a[HR_TRIANGLE(j) + j];
            pivot = hr_fma(-l, row[j], pivot);
            row[j] = l;
        }
        positive &= pivot > 0;
        row[i] = 1 / pivot;
    }
    return positive;
}

HR_INLINE void HR_SHAPED(hr_solve)(int n, int band, const HR_REAL *factors, HR_REAL *b)
{
    HR_LOOP (int i = 1; i < n; i++)
        HR_LOOP (int k = hr_max(i - band, 0); k < i; k++)
            b[i] = hr_fma(-factors[HR_TRIANGLE(i) + k], b[k], b[i]);
    HR_LOOP (int i = n - 1; i >= 0; i--) {
        b[i] *= factors[HR_TRIANGLE(i) + i];
        HR_LOOP (int k = hr_min(i + band, n - 1); k > i; k--)
            b[i] = hr_fma(-factors[HR_TRIANGLE(k) + i], b[k], b[i]);
    }
}

/* From the last column backwards, by A^-1 = D^-1 L^-1 + (1 - L^T) A^-1. */
HR_INLINE void HR_SHAPED(hr_invert)(int n, const HR_REAL *factors, HR_REAL *inverse)
{
    HR_LOOP (int j = n - 1; j >= 0; j--)
        HR_LOOP (int i = n - 1; i >= j; i--) {
            HR_REAL sum = i == j ? factors[HR_TRIANGLE(j) + j] : HR_REAL_OF(0);
            HR_LOOP (int k = j + 1; k < n; k++)
                sum = hr_fma(-factors[HR_TRIANGLE(k) + j], inverse[hr_at(k, i)], sum);
            inverse[HR_TRIANGLE(i) + j] = sum;
        }
}

HR_INLINE HR_MASK HR_SHAPED(hr_cholesky)(int n, HR_REAL *a)
{
    HR_MASK positive = HR_REAL_OF(1) > 0;
    HR_LOOP (int i = 0; i < n; i++)
        HR_LOOP (int j = 0; j <= i; j++) {
            HR_REAL sum = a[HR_TRIANGLE(i) + j];
            HR_LOOP (int k = 0; k < j; k++)
                sum = hr_fma(-a[HR_TRIANGLE(i) + k], a[HR_TRIANGLE(j) + k], sum);
            if (j == i)
                positive &= sum > 0;
            a[HR_TRIANGLE(i) + j] = j == i ? 1 / hr_sqrt(sum) : sum * a[HR_TRIANGLE(j) + j];
        }
    return positive;
}

HR_INLINE void HR_SHAPED(hr_forward)(int n, const HR_REAL *l, HR_REAL *b)
{
    HR_LOOP (int i = 0; i < n; i++) {
        HR_LOOP (int k = 0; k < i; k++)
            b[i] = hr_fma(-l[HR_TRIANGLE(i) + k], b[k], b[i]);
        b[i] *= l[HR_TRIANGLE(i) + i];
    }
}

HR_INLINE void HR_SHAPED(hr_backward)(int n, const HR_REAL *l, HR_REAL *b)
{
    HR_LOOP (int i = n - 1; i >= 0; i--) {
        HR_LOOP (int k = n - 1; k > i; k--)
            b[i] = hr_fma(-l[HR_TRIANGLE(k) + i], b[k], b[i]);
        b[i] *= l[HR_TRIANGLE(i) + i];
    }
}

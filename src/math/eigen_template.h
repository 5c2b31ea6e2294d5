/* The inline 3 x 3 eigenproblem of algebra.h, for one lane type: Jacobi's rotations, which keep small eigenvalues
 * accurate. Their number is fixed, so that no lane depends on another. */

HR_INLINE void HR_TYPED(hr_rotate)(HR_REAL *first, HR_REAL *second, HR_REAL cosine, HR_REAL sine)
{
    HR_REAL turned = hr_fma(cosine, *first, -sine * *second);
    *second = hr_fma(sine, *first, cosine * *second);
    *first = turned;
}

HR_INLINE void HR_TYPED(hr_swap_where)(HR_MASK mask, HR_REAL *first, HR_REAL *second)
{
    HR_REAL kept = *first;
    *first = hr_select(mask, *second, kept);
    *second = hr_select(mask, kept, *second);
}

HR_INLINE void HR_TYPED(hr_eigen3)(const HR_REAL *a, HR_REAL *values, HR_REAL vectors[3][3])
{
    HR_REAL opposite[3] = {a[4], a[3], a[1]}; /* the element that is in neither row k nor column k */
    HR_UNROLL
    for (int k = 0; k < 9; k++) {
        values[k / 3] = a[hr_at(k / 3, k / 3)];
        vectors[k / 3][k % 3] = HR_REAL_OF(k / 3 == k % 3);
    }
    for (int sweep = 0; sweep < HR_PICK(4, 5); sweep++) {
        HR_UNROLL
        for (int r = 0; r < 3; r++) {
            int p = (r + 1) % 3, q = (r + 2) % 3;
            HR_REAL gap = values[q] - values[p], twice = opposite[r] + opposite[r];
            /* Dropping what is negligible keeps the slow subnormal numbers away. */
            HR_MASK turns = hr_abs(twice) > hr_abs(gap) * HR_PICK(0x1p-40f, 0x1p-100);
            twice = hr_select(turns, twice, HR_REAL_OF(0));
            HR_REAL below = gap + HR_TYPED(hr_copysign)(hr_sqrt(hr_fma(gap, gap, twice * twice)), gap);
            HR_REAL tangent = twice / hr_select(below != 0, below, HR_REAL_OF(1));
            HR_REAL cosine = 1 / hr_sqrt(hr_fma(tangent, tangent, HR_REAL_OF(1))), sine = tangent * cosine;
            values[p] = hr_fma(-tangent, opposite[r], values[p]);
            values[q] = hr_fma(tangent, opposite[r], values[q]);
            opposite[r] = HR_REAL_OF(0);
            HR_TYPED(hr_rotate)(&opposite[q], &opposite[p], cosine, sine);
            HR_UNROLL
            for (int k = 0; k < 3; k++)
                HR_TYPED(hr_rotate)(&vectors[p][k], &vectors[q][k], cosine, sine);
        }
    }
    HR_UNROLL
    for (int step = 0; step < 3; step++) {
        int p = step % 2;
        HR_MASK falls = values[p] > values[p + 1];
        HR_TYPED(hr_swap_where)(falls, &values[p], &values[p + 1]);
        HR_UNROLL
        for (int k = 0; k < 3; k++)
            HR_TYPED(hr_swap_where)(falls, &vectors[p][k], &vectors[p + 1][k]);
    }
}

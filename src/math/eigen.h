/* The inline 3 x 3 eigenproblem of algebra.h: Jacobi's rotations, which keep small eigenvalues
 * accurate. Their number is fixed, so that no lane depends on another. */
#ifndef HR_EIGEN_H
#define HR_EIGEN_H

HR_INLINE void hr_jacobi_rotate(hr_doubles *first, hr_doubles *second, hr_doubles cosine, hr_doubles sine)
{
    hr_doubles turned = hr_fma(cosine, *first, -sine * *second);
    *second = hr_fma(sine, *first, cosine * *second);
    *first = turned;
}

HR_INLINE void hr_swap_where(hr_double_mask mask, hr_doubles *first, hr_doubles *second)
{
    hr_doubles kept = *first;
    *first = hr_select(mask, *second, kept);
    *second = hr_select(mask, kept, *second);
}

HR_INLINE void hr_eigen3(const hr_doubles *a, hr_doubles *values, hr_doubles vectors[3][3])
{
    hr_doubles opposite[3] = {a[4], a[3], a[1]}; /* the element that is in neither row k nor column k */
    HR_UNROLL
    for (int k = 0; k < 9; k++) {
        values[k / 3] = a[hr_at(k / 3, k / 3)];
        vectors[k / 3][k % 3] = hr_doubles_of(k / 3 == k % 3);
    }
    for (int sweep = 0; sweep < 5; sweep++) {
        HR_UNROLL
        for (int r = 0; r < 3; r++) {
            int p = (r + 1) % 3, q = (r + 2) % 3;
            hr_doubles gap = values[q] - values[p], twice = opposite[r] + opposite[r];
            /* Dropping what is negligible keeps the slow subnormal numbers away. */
            hr_double_mask turns = hr_abs(twice) > hr_abs(gap) * 0x1p-100;
            twice = hr_select(turns, twice, hr_doubles_of(0));
            hr_doubles below = gap + hr_copysign(hr_sqrt(hr_fma(gap, gap, twice * twice)), gap);
            hr_doubles tangent = twice / hr_select(below != 0, below, hr_doubles_of(1));
            hr_doubles cosine = 1 / hr_sqrt(hr_fma(tangent, tangent, hr_doubles_of(1))), sine = tangent * cosine;
            values[p] = hr_fma(-tangent, opposite[r], values[p]);
            values[q] = hr_fma(tangent, opposite[r], values[q]);
            opposite[r] = hr_doubles_of(0);
            hr_jacobi_rotate(&opposite[q], &opposite[p], cosine, sine);
            HR_UNROLL
            for (int k = 0; k < 3; k++)
                hr_jacobi_rotate(&vectors[p][k], &vectors[q][k], cosine, sine);
        }
    }
    HR_UNROLL
    for (int step = 0; step < 3; step++) {
        int p = step % 2;
        hr_double_mask falls = values[p] > values[p + 1];
        hr_swap_where(falls, &values[p], &values[p + 1]);
        HR_UNROLL
        for (int k = 0; k < 3; k++)
            hr_swap_where(falls, &vectors[p][k], &vectors[p + 1][k]);
    }
}

#endif

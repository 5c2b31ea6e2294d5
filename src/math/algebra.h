/* Small symmetric matrices of hr_reals, one matrix in each lane: inline, or in the lapack variant through LAPACKE.
 * A matrix is its lower triangle, row by row: element (i, j) is at hr_at(i, j). The loops are unrolled, so that the
 * arrays can live in registers. A file whose n is not a constant defines HR_ORDER_VARIES before its includes. */
#ifndef HR_ALGEBRA_H
#define HR_ALGEBRA_H

#include "math/elementary.h"
#include "math/reals.h"

#define HR_TRIANGLE(n) ((n) * ((n) + 1) / 2)
enum { HR_MAX_ORDER = 32 };

HR_INLINE int hr_at(int i, int j) { return i >= j ? HR_TRIANGLE(i) + j : HR_TRIANGLE(j) + i; }

/* A band matrix holds only `band` diagonals below the main one, and the rest is zero. A band of HR_MAX_ORDER is a whole
 * triangle. This is the place of element (i, j), for j from i - band to i. */
HR_INLINE int hr_in_band(int band, int i, int j) { return (band == HR_MAX_ORDER ? HR_TRIANGLE(i) : i * band) + j; }

/* Replaces a by factors that only hr_solve_band and hr_invert understand (inline: L D L^T, with n divisions and no
 * root). Returns the lanes that are positive definite; the others hold nonsense, perhaps NaN. */
HR_INLINE hr_real_mask hr_factor_band(int n, int band, hr_reals *a);
/* Replaces the vector b by A^-1 b. */
HR_INLINE void hr_solve_band(int n, int band, const hr_reals *factors, hr_reals *b);

HR_INLINE hr_real_mask hr_factor(int n, hr_reals *a) { return hr_factor_band(n, HR_MAX_ORDER, a); }
HR_INLINE void hr_solve(int n, const hr_reals *factors, hr_reals *b) { hr_solve_band(n, HR_MAX_ORDER, factors, b); }
/* Fills the triangle `inverse`, which is another array than `factors`. */
HR_INLINE void hr_invert(int n, const hr_reals *factors, hr_reals *inverse);

/* Replaces a by L, where A = L L^T, with the RECIPROCALS of L's diagonal. Returns a mask as hr_factor does. */
HR_INLINE hr_real_mask hr_cholesky(int n, hr_reals *a);
/* Replace the vector b by L^-1 b, and by L^-T b. */
HR_INLINE void hr_forward(int n, const hr_reals *l, hr_reals *b);
HR_INLINE void hr_backward(int n, const hr_reals *l, hr_reals *b);

/* The rising eigenvalues of a 3 x 3 matrix. vectors[k] is the unit vector of values[k], of either sign. */
HR_INLINE void hr_eigen3(const hr_doubles *a, hr_doubles *values, hr_doubles vectors[3][3]);

#if HR_LAPACK
#include "math/algebra_lapack.h"
#else
#include "math/algebra_inline.h"
#include "math/eigen.h"
#endif

#endif

/* Small symmetric matrices of hr_floats or hr_doubles, one matrix in each lane: inline, or in the lapack variant
 * through LAPACKE in double precision. A matrix is its lower triangle, row by row: element (i, j) is at hr_at(i, j).
 * With a constant n the loops are unrolled, so that the arrays can live in registers; any other n keeps them. */
#ifndef HR_ALGEBRA_H
#define HR_ALGEBRA_H

#include "math/elementary.h"

#define HR_TRIANGLE(n) ((n) * ((n) + 1) / 2)
enum { HR_MAX_ORDER = 32, HR_FULL_BAND = HR_MAX_ORDER };

HR_INLINE int hr_at(int i, int j) { return i >= j ? HR_TRIANGLE(i) + j : HR_TRIANGLE(j) + i; }

#if HR_LAPACK
#include "math/lapack.h"
#define HR_TEMPLATE "math/lapack_template.h"
#include "math/each_type.h"
#define HR_ALGEBRA(name, n, a, ...) HR_FOR_LANE_TYPES(*(a), name)(n, __VA_ARGS__)
#else
#define HR_SHAPED(name) HR_TYPED(name##_unrolled)
#define HR_LOOP                                                                                                        \
    HR_UNROLL for
#define HR_TEMPLATE "math/algebra_template.h"
#include "math/each_type.h"
#undef HR_SHAPED
#undef HR_LOOP
#define HR_SHAPED(name) HR_TYPED(name##_looped)
#define HR_LOOP for
#define HR_TEMPLATE "math/algebra_template.h"
#include "math/each_type.h"
#undef HR_SHAPED
#undef HR_LOOP
#define HR_TEMPLATE "math/eigen_template.h"
#include "math/each_type.h"
#define HR_ALGEBRA(name, n, a, ...)                                                                                    \
    (__builtin_constant_p(n) ? HR_FOR_LANE_TYPES(*(a), name##_unrolled)(n, __VA_ARGS__)                                \
                             : HR_FOR_LANE_TYPES(*(a), name##_looped)(n, __VA_ARGS__))
#endif

/* Replaces a by factors that only the next four understand (inline: L D L^T, with n divisions and no root).
 * Returns the mask of the lanes that are positive definite; the others hold nonsense, perhaps NaN. */
#define hr_factor(n, a) hr_factor_band(n, HR_FULL_BAND, a)
/* Replaces the vector b by A^-1 b. */
#define hr_solve(n, factors, b) hr_solve_band(n, HR_FULL_BAND, factors, b)
/* Fills the triangle `inverse`, which is another array than `factors`. */
#define hr_invert(n, factors, inverse) HR_ALGEBRA(hr_invert, n, inverse, factors, inverse)
/* The same where only `band` diagonals below the main one are not zero. The other elements are never touched. */
#define hr_factor_band(n, band, a) HR_ALGEBRA(hr_factor, n, a, band, a)
#define hr_solve_band(n, band, factors, b) HR_ALGEBRA(hr_solve, n, b, band, factors, b)

/* Replaces a by L, where A = L L^T, with the RECIPROCALS of L's diagonal. Returns a mask as hr_factor does. */
#define hr_cholesky(n, a) HR_ALGEBRA(hr_cholesky, n, a, a)
/* Replace the vector b by L^-1 b, and by L^-T b. */
#define hr_forward(n, l, b) HR_ALGEBRA(hr_forward, n, b, l, b)
#define hr_backward(n, l, b) HR_ALGEBRA(hr_backward, n, b, l, b)

/* The rising eigenvalues of a 3 x 3 matrix. vectors[k] is the unit vector of values[k], of either sign. */
#define hr_eigen3(a, values, vectors) HR_FOR_LANE_TYPES(*(values), hr_eigen3)(a, values, vectors)

#endif

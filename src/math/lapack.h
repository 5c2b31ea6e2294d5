/* The operations of algebra.h through LAPACKE, on one triangle of doubles. They do not expose its header's macros. */
#ifndef HR_LAPACK_H
#define HR_LAPACK_H

#include <stdbool.h>

/* Replaces a by its Cholesky factor; false if it is not positive definite. */
bool hr_lapack_factor(int n, double *a);
void hr_lapack_solve(int n, const double *factor, double *b);
void hr_lapack_invert(int n, double *factor);
/* Replaces b by L^-1 b, or by L^-T b. */
void hr_lapack_substitute(int n, const double *factor, bool backward, double *b);
void hr_lapack_eigen3(double *a, double *values, double *vectors);

#endif

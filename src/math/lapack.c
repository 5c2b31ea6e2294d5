/* A lower triangle packed by rows is LAPACK's upper triangle packed by columns, so nothing is transposed.
 * The packed routines start no threads at these sizes, and the _work interfaces allocate nothing. */
#include "math/lapack.h"

#include <lapacke.h>

bool hr_lapack_factor(int n, double *a) { return LAPACKE_dpptrf_work(LAPACK_COL_MAJOR, 'U', n, a) == 0; }

void hr_lapack_solve(int n, const double *factor, double *b)
{
    LAPACKE_dpptrs_work(LAPACK_COL_MAJOR, 'U', n, 1, factor, b, n ? n : 1);
}

void hr_lapack_invert(int n, double *factor) { LAPACKE_dpptri_work(LAPACK_COL_MAJOR, 'U', n, factor); }

void hr_lapack_substitute(int n, const double *factor, bool backward, double *b)
{
    LAPACKE_dtptrs_work(LAPACK_COL_MAJOR, 'U', backward ? 'N' : 'T', 'N', n, 1, factor, b, n ? n : 1);
}

void hr_lapack_eigen3(double *a, double *values, double *vectors)
{
    double work[9];
    LAPACKE_dspev_work(LAPACK_COL_MAJOR, 'V', 'U', 3, a, values, vectors, 3, work);
}

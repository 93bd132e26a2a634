/* Held-out errors of ridge regression by a Cholesky factor per split and penalty. Once samples
 * are counted in hundreds, a few of these cost less than the samples' Krylov spaces. */
#ifndef XM_DIRECT_H
#define XM_DIRECT_H

#include "model/fit/splits.h"

/* True when that is so, and the factors are small enough for each thread to hold its own. */
bool xm_direct_pays(size_t rows, size_t columns, size_t samples);

/* The memory that all threads then take. */
double xm_direct_bytes(size_t columns, size_t samples);

/* For the centred `y` (rows x samples), fills `errors` (points x samples) and `null_errors` as
 * krylov.h does. All samples share each of the `penalties`. Where a penalty is too small for single
 * precision, the errors are NaN. */
void xm_direct_errors(const xm_splits *splits, const double *y, size_t samples,
                      const double *penalties, size_t points, double *errors, double *null_errors);

#endif

/* Held-out errors of ridge regression at every penalty, from one block Krylov space per split.
 * The space of A and rhs does not depend on the penalty k, so each (A + k I) x = rhs is solved by a
 * small projected system (block Lanczos; Golub and Underwood 1977). The splits grow in step, so
 * that one pass over the Gram matrix serves them all. */
#ifndef XM_KRYLOV_H
#define XM_KRYLOV_H

#include "libcommon/base/error.h"
#include "model/fit/splits.h"

typedef struct xm_krylov xm_krylov;

/* `y` is centred, rows x samples. The splits must outlive the result. */
xm_krylov *xm_krylov_start(const xm_splits *splits, const double *y, size_t samples);

/* Grows the spaces until they serve every penalty from this one up. A penalty is k divided by the
 * number of training rows. */
void xm_krylov_reach(xm_krylov *krylov, double penalty);

/* Fills `errors` with the squared errors summed over the splits, at each of `penalties`; both are
 * points x samples. Below the penalty reached they are rough. */
XM_MUST_CHECK int xm_krylov_errors(const xm_krylov *krylov, const double *penalties, size_t points,
                                   double *errors, xm_error *err);

/* A sample's squared error when only the training mean is known. */
double xm_krylov_null_error(const xm_krylov *krylov, size_t sample);

void xm_krylov_free(xm_krylov *krylov);

#endif

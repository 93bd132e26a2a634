/* Ridge regression at one penalty k, through C = (Z'Z + k I)^-1. */
#ifndef XM_RIDGE_H
#define XM_RIDGE_H

#include "libcommon/base/error.h"
#include "model/fit/design.h"

/* A zeroed value may be freed. */
typedef struct {
    const xm_design *design; /* borrowed */
    double k;
    double *inverse; /* C; in the dual form (Z Z' + k I)^-1 */
} xm_ridge;

/* Takes over `gram`, which is from xm_design_gram(). Free the result also on failure. */
XM_MUST_CHECK int xm_ridge_make(const xm_design *design, double *gram, double k, xm_ridge *out,
                                xm_error *err);

/* For centred `y` (rows x samples), fills b = C Z'y (columns x samples) and residual = y - Z b.
 * Fails when b does not solve its equations, as with a faulty BLAS. */
XM_MUST_CHECK int xm_ridge_solve(const xm_ridge *ridge, const double *y, size_t samples, double *b,
                                 double *residual, xm_error *err);

/* out = C v, both columns x width. */
void xm_ridge_apply(const xm_ridge *ridge, const double *v, size_t width, double *out);

/* Fills the diagonals of C Z'Z C (`sampling`) and of C (`posterior`). Returns tr(2H - H H), the
 * degrees of freedom that the fit takes from the residuals, where H = C Z'Z. */
double xm_ridge_variances(const xm_ridge *ridge, double *sampling, double *posterior);

void xm_ridge_free(xm_ridge *ridge);

#endif

/* The shapes of residuals and of signatures. A signature's estimate is a weighted sum of rows, so
 * its skewness and kurtosis are products of the two. */
#ifndef XM_MOMENTS_H
#define XM_MOMENTS_H

#include "model/fit/design.h"
#include "model/fit/fit.h"

/* Sums of powers, scaled so that the squares sum to 1. All are 0 for a column of zeros. */
typedef struct {
    double squares; /* before scaling */
    double cubes, fourths;
} xm_moments;

xm_moments xm_signature_moments(const xm_design *design, size_t signature);

typedef struct {
    double squares;
    double skewness, kurtosis; /* the excess; both as if the loci's sums were single rows */
} xm_residual_shape;

/* Per column of `residuals` (rows x width), summed within loci. The caller frees the array. */
xm_residual_shape *xm_residual_shapes(const xm_fit_problem *problem, const double *residuals,
                                      size_t width);

#endif

/* The trimmed mean of M values (Robinson and Oshlack 2010), as edgeR's calcNormFactors. */
#ifndef XM_TMM_H
#define XM_TMM_H

#include "model/expression/columns.h"

/* The shares cut from each end, below 0.5. */
typedef struct {
    double ratios;    /* edgeR's logratioTrim */
    double abundance; /* edgeR's sumTrim */
} xm_tmm_trim;

/* A factor per column, with a geometric mean of 1. Counts are finite and non-negative, and library
 * sizes positive. The caller frees the array. */
double *xm_tmm_factors(xm_signal counts, const double *library_size, xm_tmm_trim trim);

#endif

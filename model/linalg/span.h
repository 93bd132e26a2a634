/* Whether a vector is a combination of a matrix's columns. */
#ifndef XM_SPAN_H
#define XM_SPAN_H

#include <stddef.h>

/* The length of what least squares leaves of `y`, as a share of its own; 0 for a zero `y`.
 * `x` is rows x columns, and its columns may depend on each other. */
double xm_share_outside_span(const double *x, size_t rows, size_t columns, const double *y);

#endif

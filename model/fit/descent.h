/* Coordinate descent for an elastic net, on the few coordinates that may be non-zero. */
#ifndef XM_DESCENT_H
#define XM_DESCENT_H

#include <stddef.h>

/* Minimises b'A b / 2 - rhs'b + l1 |b|_1 + l2 |b|^2 / 2. */
typedef struct {
    size_t order;
    const double *matrix; /* A */
    double l1, l2;
    double tolerance; /* ends when no step of a sweep has A_jj step^2 above this */
} xm_descent;

/* Starts at `b`, where `gradient` holds rhs - A b, and leaves both at the minimum. */
void xm_descend(const xm_descent *problem, double *b, double *gradient);

/* vector -= step * column */
void xm_subtract_multiple(double *vector, const double *column, double step, size_t count);

#endif

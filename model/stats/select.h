/* Order statistics in linear time. Values must not be NaN. */
#ifndef XM_SELECT_H
#define XM_SELECT_H

#include <stddef.h>

typedef struct {
    double value;
    size_t below, equal; /* how many values are smaller, and how many are this one */
} xm_ranked;

/* The value at `rank`, counted from 0, in rising order. `scratch` has room for `count` values. */
xm_ranked xm_select_rank(const double *values, size_t count, size_t rank, double *scratch);

/* As R's quantile(), type 7. `count` is at least 1. */
double xm_select_quantile(const double *values, size_t count, double share, double *scratch);

#endif

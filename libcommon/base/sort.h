/* Orderings of numbers. */
#ifndef XM_SORT_H
#define XM_SORT_H

#include <stddef.h>

/* The indices that put `keys` in rising order; ties keep their order and NaN comes last.
 * The caller frees the array. */
size_t *xm_order(const double *keys, size_t count);

#endif

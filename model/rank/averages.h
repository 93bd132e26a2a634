/* The average of independent estimates that have standard errors. */
#ifndef XM_AVERAGES_H
#define XM_AVERAGES_H

#include <stddef.h>

typedef struct {
    double value, variance;
} xm_estimate;

/* Both take `count` >= 1 estimates with positive variances. */

/* The inverse-variance mean; the plain mean if the variances are unknown (NaN). */
xm_estimate xm_average_weighted(const xm_estimate *estimates, size_t count);

/* The same after adding the most likely variance between the estimates to each one's own. */
xm_estimate xm_average_with_spread(const xm_estimate *estimates, size_t count);

#endif

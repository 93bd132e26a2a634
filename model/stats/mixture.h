/* A mixture of two Gaussians, fitted by expectation-maximisation. */
#ifndef XM_MIXTURE_H
#define XM_MIXTURE_H

#include <stdbool.h>
#include <stddef.h>

/* Component 1 has the larger mean. */
typedef struct {
    double weight[2], mean[2], variance[2];
} xm_mixture;

/* Starts from the values below and above their mean, and leaves out those that are not finite.
 * Values within 1/2048 of the range share their responsibilities, so a step's cost does not grow
 * with `count`. Runs on the calling thread. False when no two values differ. */
bool xm_mixture_fit(const double *values, size_t count, xm_mixture *mixture);

/* The value at which the upper component's posterior rises through `probability`, or an infinity
 * when it never does. Classify by this: the posterior itself turns back far out in the narrower
 * component's tail. */
double xm_mixture_threshold(const xm_mixture *mixture, double probability);

#endif

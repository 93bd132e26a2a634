/* Corrections for many tests. All probabilities are natural logs. */
#ifndef XM_MULTIPLE_TESTS_H
#define XM_MULTIPLE_TESTS_H

#include <stddef.h>

/* Benjamini and Hochberg's q for each of `count` p, which are the smallest among `tests` tests;
 * the others count as p = 1. The caller frees the array. */
double *xm_benjamini_hochberg(const double *log_p, size_t count, size_t tests);

/* Simes' p that none of `count` >= 1 tests has an effect. Overwrites `log_p`. */
double xm_simes(double *log_p, size_t count);

#endif

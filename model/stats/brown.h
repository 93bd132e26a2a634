/* Fisher's sum of log p for tests that are correlated (Brown 1975). */
#ifndef XM_BROWN_H
#define XM_BROWN_H

#include <stddef.h>

/* Of a matrix R whose squared entries are the correlations between the tests' log p. For two-sided
 * normal tests that is, closely, the correlation matrix of their z. */
typedef struct {
    double tests;
    double squares; /* tr(R^2) */
    double cubes;   /* tr(R^3) */
} xm_overlap;

/* From the lower triangle of R for a random sample of `order` of the `tests`. */
xm_overlap xm_overlap_of(const double *matrix, size_t order, size_t tests);

/* R's entry for one-sided tests whose z have this correlation. */
double xm_one_sided_overlap(double correlation);

/* The combined log p. It matches three moments, since two give too light a tail. */
double xm_brown(double sum_of_log_p, xm_overlap overlap);

#endif

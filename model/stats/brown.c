#include "model/stats/brown.h"

#include <math.h>

#include "model/linalg/blas.h"
#include "model/stats/distributions.h"

xm_overlap xm_overlap_of(const double *matrix, size_t order, size_t tests)
{
    double pairs = 0;   /* of R_ij^2, over i < j */
    double triples = 0; /* of R_ij R_ik R_jk, over k < j < i */
    for (size_t i = 0; i < order; i++) {
        const double *row = matrix + i * order;
        pairs += xm_dot(row, row, i);
        for (size_t j = 1; j < i; j++)
            triples += row[j] * xm_dot(row, matrix + j * order, j);
    }
    double all = (double)tests;
    double sampled = (double)order;
    if (order < tests) {
        double factor = all / sampled * (all - 1) / (sampled - 1);
        pairs *= factor;
        triples *= factor * (all - 2) / (sampled - 2);
    }
    double squares = all + 2 * pairs;
    return (xm_overlap){all, squares, fmax(all + 6 * pairs + 6 * triples, squares * squares / all)};
}

/* Brown's polynomial for the covariance of -2 log p, whose variance is 4. */
double xm_one_sided_overlap(double correlation)
{
    return correlation > 0 ? sqrt(correlation * (3.25 + 0.75 * correlation) / 4) : 0;
}

double xm_brown(double sum_of_log_p, xm_overlap overlap)
{
    if (overlap.tests == 1)
        return sum_of_log_p;
    double scale = overlap.cubes / overlap.squares;
    double freedom = 2 * overlap.squares / (scale * scale);
    return xm_chi_squared_log_p(freedom - 2 * (sum_of_log_p + overlap.tests) / scale, freedom);
}

/* How well a model predicts rows that it has not seen. */
#ifndef XM_COMPARE_H
#define XM_COMPARE_H

#include "model/fit/fit.h"
#include "model/fit/splits.h"

/* Holds out each of XM_FOLDS folds, and runs the whole fit on the rest, the choice of lambda
 * included. Fills `lambda` and `r2`, both folds x samples; an empty fold has NaN. */
XM_MUST_CHECK int xm_compare_folds(const xm_fit_problem *problem, xm_fit_settings settings,
                                   double *lambda, double *r2, xm_error *err);

/* The response with its rows in a seeded random order, one of many `draws`. The caller frees it. */
double *xm_shuffled_response(const xm_fit_problem *problem, uint64_t seed, uint64_t draw);

/* The held-out R2 of a ridge method under shuffling. */
typedef struct {
    double mean, deviation;
    double z; /* of the real fit */
    double p; /* (1 + the shuffles that do as well) / (1 + the shuffles) */
} xm_permutation_test;

XM_MUST_CHECK int xm_permute_fit(const xm_fit_problem *problem, xm_fit_settings settings,
                                 double real_r2, size_t shuffles, uint64_t seed,
                                 xm_permutation_test *test, xm_error *err);

#endif

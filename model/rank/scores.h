/* From effects per contrast to one score per signature or regulator. */
#ifndef XM_SCORES_H
#define XM_SCORES_H

#include "model/rank/pooling.h"
#include "model/rank/regulator_test.h"

/* Fills `score` from `effect`. Effects without errors are scored by their activities. */
void xm_score_signatures(xm_pool pool, xm_ranking *ranking);

/* Combines each regulator's scored signatures by `test`, or by Simes' rule if that is NULL.
 * A pooling without p gives the best signature's values. */
xm_ranking xm_score_regulators(xm_pool pool, const xm_ranking *signatures,
                               const xm_regulators *regulators, const xm_regulator_test *test);

/* The entries by falling size of z. The caller frees the array. */
size_t *xm_best_first(const xm_ranking *ranking);

#endif

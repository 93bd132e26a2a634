/* From effects per contrast to one score per signature or regulator. */
#ifndef XM_SCORES_H
#define XM_SCORES_H

#include "libcommon/signatures/regulators.h"
#include "model/rank/pooling.h"

/* Fills `score` from `effect`. Effects without errors are scored by their activities. */
void xm_score_signatures(xm_pool pool, xm_ranking *ranking);

/* Simes' rule over each regulator's scored signatures; without p, the best signature's values. */
xm_ranking xm_score_regulators(xm_pool pool, const xm_ranking *signatures,
                               const xm_regulators *regulators);

/* The entries by falling size of z. The caller frees the array. */
size_t *xm_best_first(const xm_ranking *ranking);

#endif

/* Quantile normalisation (Bolstad et al. 2003), as limma does it. */
#ifndef XM_QUANTILE_H
#define XM_QUANTILE_H

#include "model/expression/columns.h"

/* In place. Rank k gets the mean over columns of their k-th values, and ties take the value at
 * their mean rank. No value may be NaN. */
void xm_quantile_normalise(xm_signal signal);

#endif

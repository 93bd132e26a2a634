/* A measure of each signature's strength that needs no ranking. */
#ifndef XM_FIT_STRENGTH_H
#define XM_FIT_STRENGTH_H

#include "libcommon/results/fit_table.h"

/* The root mean square of its z over the samples; NaN when the fit has no errors. */
double xm_fit_strength(const xm_fit_table *fit, size_t signature);

/* The signatures by falling strength. The caller frees the array. */
size_t *xm_fit_strongest(const xm_fit_table *fit);

#endif

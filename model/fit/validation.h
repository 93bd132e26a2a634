/* Choosing the ridge penalty by held-out error. */
#ifndef XM_VALIDATION_H
#define XM_VALIDATION_H

#include "libcommon/base/error.h"
#include "model/fit/splits.h"

typedef struct {
    const double *penalty; /* points x samples, falling; k divided by the number of rows */
    size_t points;
    bool shared; /* one point for all samples, by their summed error */
} xm_grid;

typedef struct {
    size_t point;
    double error;      /* squared, on the held-out rows */
    double null_error; /* the same for the training mean alone */
} xm_choice;

/* Fills a choice per sample of the centred `y` (rows x samples). Of equal errors the larger penalty
 * wins. Penalties well below the best are evaluated only roughly. */
XM_MUST_CHECK int xm_validate(const xm_splits *splits, const double *y, size_t samples,
                              xm_grid grid, xm_choice *choices, xm_error *err);

#endif

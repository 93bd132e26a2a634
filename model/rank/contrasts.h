/* Weighted sums of levels. The levels are the groups and, last, the mean of the groups, so that
 * every usual contrast has two terms however many groups there are. */
#ifndef XM_CONTRASTS_H
#define XM_CONTRASTS_H

#include <stddef.h>

typedef struct {
    size_t level;
    double weight;
} xm_term;

typedef struct {
    xm_term *term; /* by rising level */
    size_t count;
} xm_contrast;

/* Leaves out the `weight`s that are 0. Free `term` afterwards. */
xm_contrast xm_contrast_of_weights(const double *weight, size_t levels);

double xm_contrast_value(const xm_contrast *contrast, const double *level);

#endif

/* Least squares over the samples: groups and batches. Group means are taken directly, and only
 * the batches are orthogonalised, so the work does not grow with the number of groups. */
#ifndef XM_SAMPLE_MODEL_H
#define XM_SAMPLE_MODEL_H

#include "libcommon/base/lists.h"
#include "libcommon/base/names.h"
#include "model/rank/contrasts.h"

/* A split of the samples into classes, none of them empty. */
typedef struct {
    size_t count;
    size_t *of; /* per sample */
} xm_partition;

/* The samples of each class. */
xm_lists xm_partition_members(xm_partition classes, size_t samples);

/* A sample that is alone in its class, or XM_NONE. */
size_t xm_partition_lone_sample(xm_partition classes, size_t samples);

typedef struct {
    size_t samples;
    xm_partition groups; /* borrowed */
    size_t levels;       /* the groups and their mean */
    double *share;       /* per group, 1 / its size */
    size_t freedom;      /* of the residuals */

    /* Each row is a combination of batches: its part within the groups (`samples` values), then
     * its levels. The first `directions` are orthonormal within the groups; in the rest that part
     * is 0, so they cannot be told from the groups. */
    double *batch;
    size_t directions, combinations;
} xm_sample_model;

static inline double *xm_sample_model_batch(const xm_sample_model *design, size_t row)
{
    return design->batch + row * (design->samples + design->levels);
}

/* A level is a group's value at the average batch. */
xm_sample_model xm_sample_model_make(size_t samples, xm_partition groups,
                                     const xm_partition *batches, size_t batch_count);

/* False when the batches hide the contrast. */
bool xm_sample_model_can_estimate(const xm_sample_model *design, const xm_contrast *contrast);

/* Replaces one value per sample by its residual, and fills `level`. */
void xm_sample_model_fit(const xm_sample_model *design, double *values, double *level);

void xm_sample_model_free(xm_sample_model *design);

#endif

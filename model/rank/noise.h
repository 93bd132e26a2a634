/* Noise that is correlated between samples, carried through their design. */
#ifndef XM_NOISE_H
#define XM_NOISE_H

#include "libcommon/base/lists.h"
#include "model/rank/sample_model.h"

/* A contrast's weights on the samples are those of a few groups, plus multiples of the shared
 * vectors: the batches' directions, and the mean of the groups if any contrast has it. Only the
 * latter cost the square of the samples. Any number of threads may use one. */
typedef struct {
    const xm_sample_model *design; /* borrowed */
    const xm_contrast *contrasts;  /* borrowed */
    size_t count;
    xm_lists members; /* per group */
    size_t vectors;
    double *vector;   /* vectors x samples */
    double *multiple; /* contrasts x vectors */
} xm_noise;

xm_noise xm_noise_make(const xm_sample_model *design, const xm_contrast *contrasts, size_t count);

/* For the covariance diag(se) correlation diag(se): fills each contrast's variance, and returns the
 * expected sum of squared residuals. */
double xm_noise_propagate(const xm_noise *noise, const double *se, const double *correlation,
                          double *variance);

/* Each contrast's variance under independent noise of variance 1: its squared weights. */
void xm_noise_of_unit(const xm_noise *noise, double *variance);

void xm_noise_free(xm_noise *noise);

#endif

/* The ridge problems of a validation: one per split of the rows into training and held-out.
 * Each has its own intercept; columns keep the scale that all rows give them. */
#ifndef XM_SPLITS_H
#define XM_SPLITS_H

#include "model/fit/design.h"

#define XM_FOLDS 10

/* The rows of a fold, given each row's draw, a number that rises from 0 to 1 along the rows. */
xm_range xm_fold_rows(const double *draw, size_t rows, size_t fold, size_t folds);

typedef struct {
    const xm_design *design; /* borrowed */
    xm_range heldout[XM_FOLDS];
    size_t count;
    float *gram; /* single precision is ample for choosing lambda, and twice as fast */
} xm_splits;

/* Holds out each of the first `count` of `folds` folds in turn, unless it has no rows or all.
 * `gram` is from xm_design_gram(), or NULL when xm_split_apply() is not needed. */
xm_splits xm_splits_make(const xm_design *design, const double *gram, const double *draw,
                         size_t folds, size_t count);

size_t xm_split_training_rows(const xm_splits *splits, size_t split);

/* A split's system is (A + k I) x = rhs. A is the Gram matrix of its centred training rows, in the
 * design's form, and vectors have xm_design_order() elements. */

/* From the centred response `y` (rows x samples) and its projection Z'y (NULL for the dual form),
 * fills rhs (samples x order) and the held-out response less the training mean (held-out rows x
 * samples), and adds to `squares` each sample's training sum of squares. `squares` may be NULL
 * with a projection. */
void xm_split_response(const xm_splits *splits, size_t split, const double *y,
                       const double *projection, size_t samples, double *rhs, double *target,
                       double *squares);

/* Fills each sample's squared error on the held-out `target`, for the coefficients `b` (columns x
 * samples); or for the training mean alone when `b` is NULL. */
void xm_split_errors(const xm_splits *splits, size_t split, const double *target, const double *b,
                     size_t samples, double *errors);

/* `images` holds `count` rows of `vectors` times the whole Gram matrix. Turns them into A times the
 * vectors, and fills `predictions` (count x held-out rows) with what each predicts as a solution.
 */
void xm_split_apply(const xm_splits *splits, size_t split, const double *vectors, size_t count,
                    double *images, double *predictions);

void xm_splits_free(xm_splits *splits);

#endif

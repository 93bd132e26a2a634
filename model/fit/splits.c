#include "model/fit/splits.h"

#include <string.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/linalg/blas.h"

xm_range xm_fold_rows(const double *draw, size_t rows, size_t fold, size_t folds)
{
    xm_range range = {0, 0};
    for (size_t row = 0; row < rows; row++) {
        size_t own = (size_t)(draw[row] * (double)folds);
        range.from += own < fold;
        range.to += own <= fold;
    }
    return range;
}

typedef struct {
    const double *from;
    float *to;
} narrowing;

static void narrow(void *context, size_t from, size_t to)
{
    const narrowing *job = context;
    for (size_t i = from; i < to; i++)
        job->to[i] = (float)job->from[i];
}

xm_splits xm_splits_make(const xm_design *design, const double *gram, const double *draw,
                         size_t folds, size_t count)
{
    xm_splits splits = {.design = design};
    for (size_t fold = 0; fold < count; fold++) {
        xm_range heldout = xm_fold_rows(draw, design->rows, fold, folds);
        if (heldout.to > heldout.from && heldout.to - heldout.from < design->rows)
            splits.heldout[splits.count++] = heldout;
    }
    if (gram) {
        size_t order = xm_design_order(design);
        splits.gram = xm_resize(NULL, order, order * sizeof *splits.gram);
        xm_parallel_ranges(order * order, 1 << 20, narrow, &(narrowing){gram, splits.gram});
    }
    return splits;
}

size_t xm_split_training_rows(const xm_splits *splits, size_t split)
{
    return splits->design->rows - (splits->heldout[split].to - splits->heldout[split].from);
}

/* Centres `vector`, an element a row, on its training rows, and moves out the held-out ones. */
static void separate(const xm_splits *splits, size_t split, double *vector, double *heldout)
{
    xm_range out = splits->heldout[split];
    size_t rows = splits->design->rows;
    double sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += row < out.from || row >= out.to ? vector[row] : 0;
    double mean = sum / (double)xm_split_training_rows(splits, split);
    for (size_t row = 0; row < rows; row++)
        vector[row] -= mean;
    memcpy(heldout, vector + out.from, (out.to - out.from) * sizeof *heldout);
    memset(vector + out.from, 0, (out.to - out.from) * sizeof *vector);
}

/* Subtracts Z[held-out rows, ]' times each column of `heldout` from a row of `vectors`. */
static void subtract_heldout(const xm_splits *splits, size_t split, const double *heldout,
                             size_t count, double *vectors)
{
    size_t order = splits->design->columns;
    double *part = xm_resize(NULL, order, count * sizeof *part);
    xm_design_project(splits->design, splits->heldout[split], heldout, count, part);
    for (size_t j = 0; j < order; j++) {
        for (size_t i = 0; i < count; i++)
            vectors[i * order + j] -= part[j * count + i];
    }
    free(part);
}

/* A response or prediction sums to 0 over all rows, so its held-out part gives the training mean.
 */
static void centre_on_training(const xm_splits *splits, size_t split, double *heldout, size_t count)
{
    size_t rows = splits->heldout[split].to - splits->heldout[split].from;
    double *sum = xm_alloc(count, sizeof *sum);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < count; i++)
            sum[i] += heldout[row * count + i];
    }
    for (size_t i = 0; i < count; i++)
        sum[i] /= (double)xm_split_training_rows(splits, split);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < count; i++)
            heldout[row * count + i] += sum[i];
    }
    free(sum);
}

void xm_split_response(const xm_splits *splits, size_t split, const double *y,
                       const double *projection, size_t samples, double *rhs, double *target,
                       double *squares)
{
    const xm_design *design = splits->design;
    xm_range out = splits->heldout[split];
    memcpy(target, y + out.from * samples, (out.to - out.from) * samples * sizeof *target);
    centre_on_training(splits, split, target, samples);
    if (projection) {
        xm_transpose(projection, design->columns, samples, rhs);
        subtract_heldout(splits, split, target, samples, rhs);
    } else {
        memset(rhs, 0, samples * design->rows * sizeof *rhs);
    }
    for (size_t row = 0; row < design->rows && squares; row++) {
        for (size_t s = 0; s < samples && (row < out.from || row >= out.to); s++) {
            double centred = y[row * samples + s] + (target[s] - y[out.from * samples + s]);
            squares[s] += centred * centred;
            if (!projection)
                rhs[s * design->rows + row] = centred;
        }
    }
}

/* What `b` predicts for the held-out rows, less the training mean. */
static void predict(const xm_splits *splits, size_t split, const double *b, size_t count,
                    double *predicted)
{
    xm_design_predict(splits->design, splits->heldout[split], b, count, predicted);
    centre_on_training(splits, split, predicted, count);
}

void xm_split_errors(const xm_splits *splits, size_t split, const double *target, const double *b,
                     size_t samples, double *errors)
{
    size_t rows = splits->heldout[split].to - splits->heldout[split].from;
    double *predicted = xm_alloc(rows, samples * sizeof *predicted);
    if (b)
        predict(splits, split, b, samples, predicted);
    memset(errors, 0, samples * sizeof *errors);
    for (size_t row = 0; row < rows; row++) {
        for (size_t s = 0; s < samples; s++) {
            double miss = target[row * samples + s] - predicted[row * samples + s];
            errors[s] += miss * miss;
        }
    }
    free(predicted);
}

void xm_split_apply(const xm_splits *splits, size_t split, const double *vectors, size_t count,
                    double *images, double *predictions)
{
    const xm_design *design = splits->design;
    xm_range out = splits->heldout[split];
    size_t rows = out.to - out.from;
    if (xm_design_is_dual(design)) {
        for (size_t i = 0; i < count; i++)
            separate(splits, split, images + i * design->rows, predictions + i * rows);
        return;
    }
    /* A v = Z'Z v - Z[held-out rows, ]' prediction */
    double *by_column = xm_resize(NULL, design->columns, count * sizeof *by_column);
    double *predicted = xm_resize(NULL, rows, count * sizeof *predicted);
    xm_transpose(vectors, count, design->columns, by_column);
    predict(splits, split, by_column, count, predicted);
    subtract_heldout(splits, split, predicted, count, images);
    xm_transpose(predicted, rows, count, predictions);
    free(by_column);
    free(predicted);
}

void xm_splits_free(xm_splits *splits)
{
    free(splits->gram);
    *splits = (xm_splits){0};
}

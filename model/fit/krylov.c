#include "model/fit/krylov.h"

#include <math.h>
#include <string.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/linalg/blas.h"
#include "model/linalg/cholesky.h"

/* The bound on the squared error of the fitted values, relative to what is left unexplained. */
static const double TOLERANCE = 1e-6;
/* A vector that keeps less of its length than this adds nothing to a space. */
static const double DEPENDENT = 1e-8;

/* The first `size` vectors of the orthonormal basis Q have been multiplied by A; `fresh` more wait
 * for it. Square matrices are lower triangles, packed by rows, so that they grow at the end. */
typedef struct {
    size_t heldout, size, fresh;
    size_t first_width, last_width; /* of the first and the last multiplied block */
    double *basis;
    double *predictions; /* P: size x heldout */
    double *projected;   /* Q A Q' */
    double *overlap;     /* P P' */
    double *agreement;   /* P target: size x samples */
    double *target;
    double *start;    /* rhs in the first block: samples x samples */
    double *coupling; /* A times the last block, in the fresh one: samples x samples */
    double *squares, *null_error;
    size_t checked_size;
    bool reached;
} space;

struct xm_krylov {
    const xm_splits *splits;
    size_t order, samples;
    const double *y, *projection; /* while starting */
    double penalty;
    float *vectors, *images; /* the fresh blocks of all spaces, and those times the Gram matrix */
    size_t offset[XM_FOLDS];
    space space[XM_FOLDS];
};

static size_t triangle(size_t order)
{
    return order * (order + 1) / 2;
}

static double *unpack(const double *packed, size_t order)
{
    double *full = xm_alloc(order, order * sizeof *full);
    for (size_t i = 0; i < order; i++) {
        for (size_t j = 0; j <= i; j++)
            full[i * order + j] = full[j * order + i] = packed[triangle(i) + j];
    }
    return full;
}

/* Appends the last `count` rows of a triangle, given as count x order. */
static double *append_rows(double *packed, const double *rows, size_t count, size_t order)
{
    packed = xm_resize(packed, triangle(order), sizeof *packed);
    for (size_t i = order - count; i < order; i++, rows += order)
        memcpy(packed + triangle(i), rows, (i + 1) * sizeof *packed);
    return packed;
}

/* Removes from `count` vectors their parts along the rows of `basis`, and adds those to `parts`.
 * Twice is enough (Giraud et al. 2005). */
static void orthogonalise(double *vectors, size_t count, xm_view basis, double *parts)
{
    double *part = xm_resize(NULL, count, basis.rows * sizeof *part);
    for (int pass = 0; pass < 2 && basis.rows > 0; pass++) {
        xm_multiply_add(1, xm_view_of(vectors, count, basis.columns), xm_transposed(basis), 0, part,
                        basis.rows);
        xm_multiply_add(-1, xm_view_of(part, count, basis.rows), basis, 1, vectors, basis.columns);
        for (size_t i = 0; i < count * basis.rows; i++)
            parts[i] += part[i];
    }
    free(part);
}

/* Makes the fresh block from what `count` vectors add to the basis. Fills their coordinates in the
 * old basis (`old`, count x size) and in the fresh block (`coordinates`, rows `samples` apart). */
static void add_block(const xm_krylov *krylov, space *own, double *vectors, size_t count,
                      double *old, double *coordinates)
{
    size_t order = krylov->order;
    double *length = xm_alloc(count, sizeof *length);
    for (size_t i = 0; i < count; i++)
        length[i] = sqrt(xm_dot(vectors + i * order, vectors + i * order, order));
    own->basis = xm_resize(own->basis, own->size + count, order * sizeof *own->basis);
    orthogonalise(vectors, count, xm_view_of(own->basis, own->size, order), old);

    double *block = own->basis + own->size * order;
    memset(coordinates, 0, krylov->samples * krylov->samples * sizeof *coordinates);
    own->fresh = 0;
    for (size_t i = 0; i < count; i++) {
        double *vector = vectors + i * order;
        double *coordinate = coordinates + i * krylov->samples;
        orthogonalise(vector, 1, xm_view_of(block, own->fresh, order), coordinate);
        double left = sqrt(xm_dot(vector, vector, order));
        if (left <= DEPENDENT * length[i] || own->size + own->fresh == order)
            continue;
        for (size_t j = 0; j < order; j++)
            block[own->fresh * order + j] = vector[j] * (1 / left);
        coordinate[own->fresh++] = left;
    }
    free(length);
}

static void start_space(void *context, size_t split, size_t worker)
{
    (void)worker;
    xm_krylov *krylov = context;
    size_t samples = krylov->samples;
    space *own = &krylov->space[split];
    own->heldout = krylov->splits->heldout[split].to - krylov->splits->heldout[split].from;
    own->target = xm_alloc(own->heldout, samples * sizeof(double));
    own->start = xm_alloc(samples, samples * sizeof(double));
    own->coupling = xm_alloc(samples, samples * sizeof(double));
    own->squares = xm_alloc(samples, sizeof(double));
    own->null_error = xm_alloc(samples, sizeof(double));
    double *rhs = xm_resize(NULL, samples, krylov->order * sizeof *rhs);
    xm_split_response(krylov->splits, split, krylov->y, krylov->projection, samples, rhs,
                      own->target, own->squares);
    xm_split_errors(krylov->splits, split, own->target, NULL, samples, own->null_error);
    double no_basis_yet = 0;
    add_block(krylov, own, rhs, samples, &no_basis_yet, own->start);
    own->first_width = own->fresh;
    free(rhs);
}

xm_krylov *xm_krylov_start(const xm_splits *splits, const double *y, size_t samples)
{
    const xm_design *design = splits->design;
    double *projection = NULL;
    if (!xm_design_is_dual(design)) {
        projection = xm_alloc(design->columns, samples * sizeof *projection);
        xm_design_project(design, xm_design_all_rows(design), y, samples, projection);
    }
    size_t order = xm_design_order(design);
    xm_krylov *krylov = xm_alloc(1, sizeof *krylov);
    *krylov = (xm_krylov){.splits = splits,
                          .order = order,
                          .samples = samples,
                          .y = y,
                          .projection = projection,
                          .vectors = xm_alloc(splits->count * samples, order * sizeof(float)),
                          .images = xm_alloc(splits->count * samples, order * sizeof(float))};
    xm_parallel_for(splits->count, start_space, krylov);
    free(projection);
    return krylov;
}

/* Each sample's rhs in the basis: samples x size. */
static double *projected_rhs(const xm_krylov *krylov, const space *own)
{
    double *rhs = xm_alloc(krylov->samples, own->size * sizeof *rhs);
    for (size_t s = 0; s < krylov->samples && own->size > 0; s++)
        memcpy(rhs + s * own->size, own->start + s * krylov->samples,
               own->first_width * sizeof *rhs);
    return rhs;
}

/* The residual r of a solution lies in the fresh block. The error of the fitted values is at most
 * |r|^2 / k, or |r|^2 in the dual form. */
static bool is_accurate(const xm_krylov *krylov, const space *own, size_t sample, const double *x,
                        double k)
{
    const double *last = x + own->size - own->last_width;
    double residual = 0;
    for (size_t j = 0; j < own->fresh; j++) {
        double part = 0;
        for (size_t i = 0; i < own->last_width; i++)
            part += last[i] * own->coupling[i * krylov->samples + j];
        residual += part * part;
    }
    double explained = xm_dot(x, own->start + sample * krylov->samples, own->first_width);
    if (xm_design_is_dual(krylov->splits->design))
        return residual <= TOLERANCE * k * explained;
    return residual <= TOLERANCE * k * (own->squares[sample] - explained);
}

static void check_space(void *context, size_t split, size_t worker)
{
    (void)worker;
    xm_krylov *krylov = context;
    space *own = &krylov->space[split];
    own->reached = own->fresh == 0;
    /* A check costs size^3, so a large space is checked only once it has grown by a share. */
    if (own->reached || 16 * own->size <= 17 * own->checked_size)
        return;
    own->checked_size = own->size;
    double k = krylov->penalty * (double)xm_split_training_rows(krylov->splits, split);
    double *system = unpack(own->projected, own->size);
    for (size_t i = 0; i < own->size; i++)
        system[i * own->size + i] += k;
    double *x = projected_rhs(krylov, own);
    own->reached = xm_spd_solve(system, own->size, x, krylov->samples);
    for (size_t s = 0; s < krylov->samples && own->reached; s++)
        own->reached = is_accurate(krylov, own, s, x + s * own->size, k);
    free(system);
    free(x);
}

static void record_predictions(const xm_krylov *krylov, space *own, double *scratch)
{
    size_t count = own->last_width;
    size_t before = own->size - count;
    xm_view all = xm_view_of(own->predictions, own->size, own->heldout);
    xm_view last = xm_view_of(own->predictions + before * own->heldout, count, own->heldout);
    xm_multiply_add(1, last, xm_transposed(all), 0, scratch, own->size);
    own->overlap = append_rows(own->overlap, scratch, count, own->size);
    own->agreement = xm_resize(own->agreement, own->size, krylov->samples * sizeof(double));
    xm_multiply_add(1, last, xm_view_of(own->target, own->heldout, krylov->samples), 0,
                    own->agreement + before * krylov->samples, krylov->samples);
}

static void grow_space(void *context, size_t split, size_t worker)
{
    xm_krylov *krylov = context;
    space *own = &krylov->space[split];
    if (own->reached)
        return;
    size_t order = krylov->order;
    size_t count = own->fresh;
    double *images = xm_resize(NULL, count, order * sizeof *images);
    for (size_t i = 0; i < count * order; i++)
        images[i] = krylov->images[krylov->offset[split] * order + i];
    own->predictions =
        xm_resize(own->predictions, own->size + count, own->heldout * sizeof(double));
    xm_split_apply(krylov->splits, split, own->basis + own->size * order, count, images,
                   own->predictions + own->size * own->heldout);
    own->size += count;
    own->last_width = count;

    double *rows = xm_alloc(count, own->size * sizeof *rows);
    add_block(krylov, own, images, count, rows, own->coupling);
    own->projected = append_rows(own->projected, rows, count, own->size);
    record_predictions(krylov, own, rows);
    free(rows);
    free(images);
    check_space(context, split, worker);
}

/* Collects the fresh vectors of the spaces that must still grow, and returns their number. */
static size_t collect_fresh(xm_krylov *krylov)
{
    size_t order = krylov->order;
    size_t count = 0;
    for (size_t split = 0; split < krylov->splits->count; split++) {
        const space *own = &krylov->space[split];
        if (own->reached)
            continue;
        for (size_t i = 0; i < own->fresh * order; i++)
            krylov->vectors[count * order + i] = (float)own->basis[own->size * order + i];
        krylov->offset[split] = count;
        count += own->fresh;
    }
    return count;
}

void xm_krylov_reach(xm_krylov *krylov, double penalty)
{
    size_t splits = krylov->splits->count;
    krylov->penalty = penalty;
    for (size_t split = 0; split < splits; split++)
        krylov->space[split].checked_size = 0;
    xm_parallel_for(splits, check_space, krylov);
    for (size_t count; (count = collect_fresh(krylov)) > 0;) {
        xm_multiply_floats(krylov->vectors, count, krylov->splits->gram, krylov->order,
                           krylov->images);
        xm_parallel_for(splits, grow_space, krylov);
    }
}

typedef struct {
    const xm_krylov *krylov;
    const double *penalties;
    size_t cases;   /* points x samples */
    double *errors; /* per split and case */
    int status[XM_FOLDS];
    xm_error err[XM_FOLDS];
} evaluation;

/* In the eigenvectors of the projected system, every penalty is a division. */
static double *solve_cases(const evaluation *job, size_t split, const double *vectors,
                           const double *values)
{
    size_t samples = job->krylov->samples;
    const space *own = &job->krylov->space[split];
    size_t size = own->size;
    double rows = (double)xm_split_training_rows(job->krylov->splits, split);
    double *rhs = projected_rhs(job->krylov, own);
    double *turned = xm_alloc(samples, size * sizeof *turned);
    xm_view eigenvectors = xm_view_of(vectors, size, size);
    xm_multiply(xm_view_of(rhs, samples, size), xm_transposed(eigenvectors), turned);
    double *scaled = xm_resize(NULL, job->cases, size * sizeof *scaled);
    for (size_t c = 0; c < job->cases; c++) {
        for (size_t i = 0; i < size; i++)
            scaled[c * size + i] =
                turned[c % samples * size + i] / (XM_MAX(values[i], 0) + rows * job->penalties[c]);
    }
    double *x = xm_resize(NULL, job->cases, size * sizeof *x);
    xm_multiply(xm_view_of(scaled, job->cases, size), eigenvectors, x);
    free(rhs);
    free(turned);
    free(scaled);
    return x;
}

static void evaluate_space(void *context, size_t split, size_t worker)
{
    (void)worker;
    evaluation *job = context;
    size_t samples = job->krylov->samples;
    const space *own = &job->krylov->space[split];
    size_t size = own->size;
    double *vectors = unpack(own->projected, size);
    double *values = xm_alloc(size, sizeof *values);
    job->status[split] = xm_eigen(vectors, size, values, &job->err[split]);
    double *x = solve_cases(job, split, vectors, values);

    /* |target - P'x|^2 = |target|^2 + x'(P P'x - 2 P target) */
    double *overlap = unpack(own->overlap, size);
    double *image = xm_resize(NULL, job->cases, size * sizeof *image);
    xm_multiply(xm_view_of(x, job->cases, size), xm_view_of(overlap, size, size), image);
    for (size_t c = 0; c < job->cases; c++) {
        size_t s = c % samples;
        double error = own->null_error[s];
        for (size_t i = 0; i < size; i++)
            error += x[c * size + i] * (image[c * size + i] - 2 * own->agreement[i * samples + s]);
        job->errors[split * job->cases + c] = error;
    }
    free(vectors);
    free(values);
    free(x);
    free(overlap);
    free(image);
}

int xm_krylov_errors(const xm_krylov *krylov, const double *penalties, size_t points,
                     double *errors, xm_error *err)
{
    size_t cases = points * krylov->samples;
    evaluation job = {.krylov = krylov,
                      .penalties = penalties,
                      .cases = cases,
                      .errors = xm_alloc(krylov->splits->count, cases * sizeof(double))};
    xm_parallel_for(krylov->splits->count, evaluate_space, &job);
    int status = 0;
    memset(errors, 0, cases * sizeof *errors);
    for (size_t split = 0; split < krylov->splits->count; split++) {
        for (size_t c = 0; c < cases; c++)
            errors[c] += job.errors[split * cases + c];
        if (job.status[split] < 0) {
            *err = job.err[split];
            status = -1;
        }
    }
    free(job.errors);
    return status;
}

double xm_krylov_null_error(const xm_krylov *krylov, size_t sample)
{
    double error = 0;
    for (size_t split = 0; split < krylov->splits->count; split++)
        error += krylov->space[split].null_error[sample];
    return error;
}

void xm_krylov_free(xm_krylov *krylov)
{
    for (size_t split = 0; split < krylov->splits->count; split++) {
        const space *own = &krylov->space[split];
        double *arrays[] = {own->basis,     own->predictions, own->projected, own->overlap,
                            own->agreement, own->target,      own->start,     own->coupling,
                            own->squares,   own->null_error};
        for (size_t i = 0; i < XM_COUNT(arrays); i++)
            free(arrays[i]);
    }
    free(krylov->vectors);
    free(krylov->images);
    free(krylov);
}

#include "model/fit/ridge.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/linalg/blas.h"
#include "model/linalg/cholesky.h"

enum { DUAL_STRIP = 256 };
static const double RESIDUAL_TOLERANCE = 1e-6;

int xm_ridge_make(const xm_design *design, double *gram, double k, xm_ridge *out, xm_error *err)
{
    size_t order = xm_design_order(design);
    *out = (xm_ridge){design, k, gram};
    for (size_t i = 0; i < order; i++)
        gram[i * order + i] += k;
    if (!xm_spd_invert(gram, order))
        return xm_fail(err, "the signatures are too alike for so small a lambda; raise --lambda");
    return 0;
}

static void times_inverse(const xm_ridge *ridge, const double *v, size_t width, double *out)
{
    size_t order = xm_design_order(ridge->design);
    xm_multiply(xm_view_of(ridge->inverse, order, order), xm_view_of(v, order, width), out);
}

/* out = Z' (Z Z' + k I)^-1 y */
static void solve_dual(const xm_ridge *ridge, const double *y, size_t width, double *out)
{
    const xm_design *design = ridge->design;
    double *dual = xm_alloc(design->rows, width * sizeof *dual);
    times_inverse(ridge, y, width, dual);
    xm_design_project(design, xm_design_all_rows(design), dual, width, out);
    free(dual);
}

void xm_ridge_apply(const xm_ridge *ridge, const double *v, size_t width, double *out)
{
    const xm_design *design = ridge->design;
    if (!xm_design_is_dual(design)) {
        times_inverse(ridge, v, width, out);
        return;
    }
    double *image = xm_alloc(design->rows, width * sizeof *image);
    xm_design_predict(design, xm_design_all_rows(design), v, width, image);
    solve_dual(ridge, image, width, out);
    for (size_t i = 0; i < design->columns * width; i++)
        out[i] = (v[i] - out[i]) / ridge->k;
    free(image);
}

/* (Z'Z + k I) b - Z'y = k b - Z' residual, which is computed without the Gram matrix. It is set
 * against the size that Z'y would have by chance, since Z'y itself may be 0. */
static int check_solution(const xm_ridge *ridge, const double *y, const double *b,
                          const double *residual, size_t samples, xm_error *err)
{
    const xm_design *design = ridge->design;
    double *gradient = xm_alloc(design->columns, samples * sizeof *gradient);
    xm_design_project(design, xm_design_all_rows(design), residual, samples, gradient);
    double off = 0;
    double signatures = (double)design->columns * xm_design_mean_variance(design);
    double response = 0;
    for (size_t i = 0; i < design->columns * samples; i++)
        off += (gradient[i] - ridge->k * b[i]) * (gradient[i] - ridge->k * b[i]);
    for (size_t i = 0; i < design->rows * samples; i++)
        response += y[i] * y[i];
    free(gradient);
    double allowed = RESIDUAL_TOLERANCE * sqrt(signatures * response * (double)design->rows);
    if (sqrt(off) <= allowed)
        return 0;
    return xm_fail(err, "the solution fails its check; raise --lambda if it is tiny, or else this "
                        "OpenBLAS miscomputes on this processor: update it, or set "
                        "OPENBLAS_CORETYPE=Haswell");
}

int xm_ridge_solve(const xm_ridge *ridge, const double *y, size_t samples, double *b,
                   double *residual, xm_error *err)
{
    const xm_design *design = ridge->design;
    if (xm_design_is_dual(design)) {
        solve_dual(ridge, y, samples, b);
    } else {
        double *projected = xm_alloc(design->columns, samples * sizeof *projected);
        xm_design_project(design, xm_design_all_rows(design), y, samples, projected);
        times_inverse(ridge, projected, samples, b);
        free(projected);
    }
    xm_design_predict(design, xm_design_all_rows(design), b, samples, residual);
    for (size_t i = 0; i < design->rows * samples; i++)
        residual[i] = y[i] - residual[i];
    return check_solution(ridge, y, b, residual, samples, err);
}

/* With A the dual inverse, C Z' = Z'A. So the sampling variance is |A z_j|^2, and
 * C_jj = (1 - z_j'A z_j) / k. */
static void dual_variances(const xm_ridge *ridge, double *sampling, double *posterior)
{
    const xm_design *design = ridge->design;
    size_t rows = design->rows;
    double *strip = xm_alloc(rows, DUAL_STRIP * sizeof *strip);
    double *image = xm_alloc(design->columns, DUAL_STRIP * sizeof *image);
    for (size_t j = 0; j < design->columns; j++) {
        sampling[j] = 0;
        posterior[j] = 1 / ridge->k;
    }
    for (size_t first = 0; first < rows; first += DUAL_STRIP) {
        size_t width = XM_MIN(DUAL_STRIP, rows - first);
        xm_transpose(ridge->inverse + first * rows, width, rows, strip);
        xm_design_project(design, xm_design_all_rows(design), strip, width, image);
        for (size_t j = 0; j < design->columns; j++)
            sampling[j] += xm_dot(image + j * width, image + j * width, width);
        /* A z_j sums to 0, so X may stand for its centred form. */
        for (size_t i = 0; i < width; i++) {
            XM_FOR_ENTRIES (entry, &design->row[first + i]) {
                size_t j = entry.position;
                posterior[j] -= entry.value * design->weight[j] * image[j * width + i] / ridge->k;
            }
        }
    }
    free(strip);
    free(image);
}

double xm_ridge_variances(const xm_ridge *ridge, double *sampling, double *posterior)
{
    size_t order = xm_design_order(ridge->design);
    bool dual = xm_design_is_dual(ridge->design);
    double k = ridge->k;
    double used = 0; /* 2H - H H = I - (k C)^2 */
    for (size_t i = 0; i < order; i++) {
        const double *line = ridge->inverse + i * order;
        double squares = xm_dot(line, line, order);
        used += 1 - k * k * squares;
        if (!dual) {
            posterior[i] = line[i];
            sampling[i] = fmax(line[i] - k * squares, 0);
        }
    }
    if (dual)
        dual_variances(ridge, sampling, posterior);
    return used;
}

void xm_ridge_free(xm_ridge *ridge)
{
    free(ridge->inverse);
    *ridge = (xm_ridge){0};
}

#include "model/marks/marks.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "model/linalg/blas.h"
#include "model/rank/strength.h"

int xm_component_find(double *covariance, size_t marks, bool standardise, xm_component *out,
                      xm_error *err)
{
    *out =
        (xm_component){marks, xm_alloc(marks, sizeof(double)), xm_alloc(marks, sizeof(double)), 0};
    double *variance = xm_alloc(marks, sizeof *variance);
    double total = 0;
    for (size_t i = 0; i < marks; i++) {
        double *row = covariance + i * marks;
        out->scale[i] = standardise ? sqrt(row[i]) : 1;
        for (size_t j = 0; j <= i; j++)
            row[j] /= out->scale[i] * out->scale[j];
        total += row[i];
    }
    int status = xm_eigen(covariance, marks, variance, err);
    const double *first = covariance + (marks - 1) * marks;
    for (size_t i = 0; i < marks; i++)
        out->loading[i] = *first < 0 ? -first[i] : first[i];
    out->share = variance[marks - 1] / total;
    free(variance);
    return status;
}

void xm_component_free(xm_component *component)
{
    free(component->scale);
    free(component->loading);
    *component = (xm_component){0};
}

/* The sum over the marks with these weights. */
static void mix(const double *weight, size_t marks, xm_estimates whole, size_t cells,
                double *activity, double *se)
{
    for (size_t cell = 0; cell < cells; cell++) {
        double sum = 0;
        double variance = 0;
        for (size_t mark = 0; mark < marks; mark++) {
            double error = weight[mark] * whole.se[mark * cells + cell];
            sum += weight[mark] * whole.activity[mark * cells + cell];
            variance += error * error;
        }
        activity[cell] = sum;
        se[cell] = sqrt(variance);
    }
}

void xm_split_marks(const xm_component *component, xm_estimates whole, size_t cells,
                    xm_estimates specific, xm_estimates general)
{
    size_t marks = component->marks;
    const double *loading = component->loading;
    const double *scale = component->scale;
    double *weight = xm_alloc(marks, sizeof *weight);
    for (size_t j = 0; j < marks; j++)
        weight[j] = loading[j] / scale[j];
    mix(weight, marks, whole, cells, general.activity, general.se);
    for (size_t i = 0; i < marks; i++) {
        for (size_t j = 0; j < marks; j++)
            weight[j] = ((i == j) - loading[i] * loading[j]) * scale[i] / scale[j];
        mix(weight, marks, whole, cells, specific.activity + i * cells, specific.se + i * cells);
    }
    free(weight);
}

double *xm_mean_square_z(xm_estimates estimates, size_t runs, size_t samples)
{
    double *result = xm_alloc(runs, sizeof *result);
    for (size_t run = 0; run < runs; run++)
        result[run] =
            xm_strength(estimates.activity + run * samples, estimates.se + run * samples, samples);
    return result;
}

double *xm_specificities(const double *z, size_t marks, size_t signatures)
{
    double *share = xm_alloc(marks * signatures, sizeof *share);
    for (size_t j = 0; j < signatures; j++) {
        double sum = 0;
        for (size_t at = j; at < marks * signatures; at += signatures)
            sum += z[at] * z[at];
        for (size_t at = j; at < marks * signatures; at += signatures)
            share[at] = z[at] * z[at] / sum;
    }
    return share;
}

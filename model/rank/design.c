#include "model/rank/design.h"

#include <math.h>
#include <string.h>

#include "libcommon/base/memory.h"
#include <cblas.h>

#define NEGLIGIBLE 1e-8

static double *class_sizes(xm_partition classes, size_t samples)
{
    double *size = xm_alloc(classes.count, sizeof *size);
    for (size_t s = 0; s < samples; s++)
        size[classes.of[s]]++;
    return size;
}

size_t xm_partition_lone_sample(xm_partition classes, size_t samples)
{
    double *size = class_sizes(classes, samples);
    size_t s = 0;
    while (s < samples && size[classes.of[s]] > 1)
        s++;
    free(size);
    return s < samples ? s : XM_NONE;
}

static double *batch_row(const xm_design *design, size_t row)
{
    return design->batch + row * (design->samples + design->levels);
}

static void remove_groups(const xm_design *design, double *values, double *level)
{
    const xm_partition *groups = &design->groups;
    memset(level, 0, design->levels * sizeof *level);
    for (size_t s = 0; s < design->samples; s++)
        level[groups->of[s]] += values[s];
    double sum = 0;
    for (size_t group = 0; group < groups->count; group++) {
        level[group] *= design->share[group];
        sum += level[group];
    }
    level[groups->count] = sum / (double)groups->count;
    for (size_t s = 0; s < design->samples; s++)
        values[s] -= level[groups->of[s]];
}

static void remove_batches(const xm_design *design, double *values, double *level)
{
    int samples = (int)design->samples;
    for (size_t row = 0; row < design->directions; row++) {
        const double *direction = batch_row(design, row);
        double effect = cblas_ddot(samples, direction, 1, values, 1);
        cblas_daxpy(samples, -effect, direction, 1, values, 1);
        cblas_daxpy((int)design->levels, -effect, direction + samples, 1, level, 1);
    }
}

void xm_design_fit(const xm_design *design, double *values, double *level)
{
    remove_groups(design, values, level);
    remove_batches(design, values, level);
}

static void add_batch(xm_design *design, const xm_partition *batches, size_t batch, double *row)
{
    size_t width = design->samples + design->levels;
    for (size_t s = 0; s < design->samples; s++)
        row[s] = (batches->of[s] == batch) - 1 / (double)batches->count;
    xm_design_fit(design, row, row + design->samples);
    double length = cblas_dnrm2((int)design->samples, row, 1);
    size_t place = design->combinations++;
    if (length > NEGLIGIBLE) {
        cblas_dscal((int)width, 1 / length, row, 1);
        memmove(batch_row(design, place), batch_row(design, design->directions),
                width * sizeof *row);
        place = design->directions++;
    }
    memcpy(batch_row(design, place), row, width * sizeof *row);
}

xm_design xm_design_make(size_t samples, xm_partition groups, const xm_partition *batches,
                         size_t batch_count)
{
    xm_design design = {.samples = samples, .groups = groups, .levels = groups.count + 1};
    design.share = class_sizes(groups, samples);
    for (size_t group = 0; group < groups.count; group++)
        design.share[group] = 1 / design.share[group];

    size_t rows = 0;
    for (size_t i = 0; i < batch_count; i++)
        rows += batches[i].count;
    design.batch = xm_alloc(rows * (samples + design.levels), sizeof *design.batch);
    double *row = xm_alloc(samples + design.levels, sizeof *row);
    for (size_t i = 0; i < batch_count; i++) {
        for (size_t batch = 1; batch < batches[i].count; batch++)
            add_batch(&design, &batches[i], batch, row);
    }
    free(row);
    design.freedom = samples - groups.count - design.directions;
    return design;
}

bool xm_design_can_estimate(const xm_design *design, const xm_contrast *contrast)
{
    double size = 0;
    for (size_t i = 0; i < contrast->count; i++)
        size += fabs(contrast->term[i].weight);
    for (size_t row = design->directions; row < design->combinations; row++) {
        const double *level = batch_row(design, row) + design->samples;
        if (fabs(xm_contrast_value(contrast, level)) > NEGLIGIBLE * size)
            return false;
    }
    return true;
}

/* The fit is linear, so fitting the covariance's rows and then the columns of the result gives
 * the covariance of the levels. */
double xm_design_propagate(const xm_design *design, const double *se, const double *correlation,
                           const xm_contrast *contrasts, size_t count, double *variance)
{
    size_t samples = design->samples;
    size_t levels = design->levels;
    double *values = xm_alloc(samples, sizeof *values);
    double *half = xm_alloc(samples * levels, sizeof *half);
    double *covariance = xm_alloc(levels * levels, sizeof *covariance);
    double residual = 0;
    for (size_t s = 0; s < samples; s++) {
        for (size_t t = 0; t < samples; t++)
            values[t] = se ? se[s] * correlation[s * samples + t] * se[t] : s == t;
        xm_design_fit(design, values, half + s * levels);
        residual += values[s];
    }
    for (size_t level = 0; level < levels; level++) {
        cblas_dcopy((int)samples, half + level, (int)levels, values, 1);
        xm_design_fit(design, values, covariance + level * levels);
    }
    for (size_t i = 0; i < count; i++)
        variance[i] = xm_contrast_variance(&contrasts[i], covariance, levels);
    free(values);
    free(half);
    free(covariance);
    return residual;
}

void xm_design_free(xm_design *design)
{
    free(design->share);
    free(design->batch);
    *design = (xm_design){0};
}

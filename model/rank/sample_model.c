#include "model/rank/sample_model.h"

#include <math.h>
#include <string.h>

#include "libcommon/base/cpu.h"
#include "libcommon/base/memory.h"
#include "model/linalg/blas.h"

#define NEGLIGIBLE 1e-8

xm_lists xm_partition_members(xm_partition classes, size_t samples)
{
    xm_pairs pairs = {0};
    for (size_t s = 0; s < samples; s++)
        xm_pairs_add(&pairs, classes.of[s], s);
    return xm_lists_make(&pairs, classes.count);
}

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

static void remove_groups(const xm_sample_model *design, double *values, double *level)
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

XM_VECTORISED(subtract, (double *from, double factor, const double *values, size_t count),
              (from, factor, values, count))
{
    for (size_t i = 0; i < count; i++)
        from[i] -= factor * values[i];
}

static void remove_batches(const xm_sample_model *design, double *values, double *level)
{
    size_t samples = design->samples;
    for (size_t row = 0; row < design->directions; row++) {
        const double *direction = xm_sample_model_batch(design, row);
        double effect = xm_dot(direction, values, samples);
        subtract(values, effect, direction, samples);
        subtract(level, effect, direction + samples, design->levels);
    }
}

void xm_sample_model_fit(const xm_sample_model *design, double *values, double *level)
{
    remove_groups(design, values, level);
    remove_batches(design, values, level);
}

static void add_batch(xm_sample_model *design, const xm_partition *batches, size_t batch,
                      double *row)
{
    size_t width = design->samples + design->levels;
    for (size_t s = 0; s < design->samples; s++)
        row[s] = (batches->of[s] == batch) - 1 / (double)batches->count;
    xm_sample_model_fit(design, row, row + design->samples);
    double length = sqrt(xm_dot(row, row, design->samples));
    size_t place = design->combinations++;
    if (length > NEGLIGIBLE) {
        for (size_t i = 0; i < width; i++)
            row[i] /= length;
        memmove(xm_sample_model_batch(design, place),
                xm_sample_model_batch(design, design->directions), width * sizeof *row);
        place = design->directions++;
    }
    memcpy(xm_sample_model_batch(design, place), row, width * sizeof *row);
}

xm_sample_model xm_sample_model_make(size_t samples, xm_partition groups,
                                     const xm_partition *batches, size_t batch_count)
{
    xm_sample_model design = {.samples = samples, .groups = groups, .levels = groups.count + 1};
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

bool xm_sample_model_can_estimate(const xm_sample_model *design, const xm_contrast *contrast)
{
    double size = 0;
    for (size_t i = 0; i < contrast->count; i++)
        size += fabs(contrast->term[i].weight);
    for (size_t row = design->directions; row < design->combinations; row++) {
        const double *level = xm_sample_model_batch(design, row) + design->samples;
        if (fabs(xm_contrast_value(contrast, level)) > NEGLIGIBLE * size)
            return false;
    }
    return true;
}

void xm_sample_model_free(xm_sample_model *design)
{
    free(design->share);
    free(design->batch);
    *design = (xm_sample_model){0};
}

#include <math.h>
#include <string.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/linalg/blas.h"
#include "model/rank/noise.h"
#include "model/rank/pooling.h"
#include "model/stats/distributions.h"
#include "model/stats/moderation.h"

enum { SIGNATURES_PER_TASK = 32 };

/* Well above the rounding of a fit table's ten digits. */
#define ROUNDING 1e-8

typedef struct {
    const xm_activities *fit;
    const xm_sample_model *design;
    const xm_contrast *contrasts;
    size_t count;
    xm_effect *effect; /* until the test, `se` holds the variance from row noise */
    xm_noise noise;

    /* With a shared lambda every signature's errors are a multiple of the first one's, so the
     * noise is carried through the design once. */
    double *first_variance; /* per contrast */
    double first_residual;

    double *squared_weights; /* per contrast, c'c */
    double *expected;        /* per signature, e; 0 when replicates tell nothing */
    double *ratio;           /* per signature, r and then its moderated value */
    double freedom;
} test;

static double sum_of_squares(const double *values, size_t count)
{
    return xm_dot(values, values, count);
}

/* The square of the factor that turns `first` into `se`, or NaN if there is none. */
static double squared_factor(const double *se, const double *first, size_t samples)
{
    double square = sum_of_squares(se, samples) / sum_of_squares(first, samples);
    double factor = sqrt(square);
    for (size_t s = 0; s < samples; s++) {
        if (!(fabs(se[s] - factor * first[s]) <= ROUNDING * se[s]))
            return NAN;
    }
    return square;
}

/* Fills each contrast's variance from row noise, and returns tr(M K). */
static double row_noise(const test *job, const double *se, double *variance)
{
    const xm_activities *fit = job->fit;
    double factor = squared_factor(se, fit->se, fit->samples);
    if (isnan(factor))
        return xm_noise_propagate(&job->noise, se, fit->correlation, variance);
    for (size_t i = 0; i < job->count; i++)
        variance[i] = factor * job->first_variance[i];
    return factor * job->first_residual;
}

static void estimate(void *context, size_t from, size_t to)
{
    const test *job = context;
    size_t samples = job->fit->samples;
    double *residual = xm_alloc(samples, sizeof *residual);
    double *level = xm_alloc(job->design->levels, sizeof *level);
    double *variance = xm_alloc(job->count, sizeof *variance);
    for (size_t j = from; j < to; j++) {
        const double *se = job->fit->se + j * samples;
        memcpy(residual, job->fit->activity + j * samples, samples * sizeof *residual);
        xm_sample_model_fit(job->design, residual, level);
        double noise = row_noise(job, se, variance);
        for (size_t i = 0; i < job->count; i++)
            job->effect[j * job->count + i] =
                (xm_effect){xm_contrast_value(&job->contrasts[i], level), variance[i], 0};
        /* Copies of one sample have no residual, and are no replicates. */
        if (job->design->freedom > 0 && noise > ROUNDING * sum_of_squares(se, samples)) {
            job->expected[j] = noise / (double)job->design->freedom;
            job->ratio[j] = sum_of_squares(residual, samples) / noise;
        }
    }
    free(residual);
    free(level);
    free(variance);
}

static bool moderate_ratios(test *job)
{
    double *known = xm_alloc(job->fit->signatures, sizeof *known);
    size_t count = 0;
    for (size_t j = 0; j < job->fit->signatures; j++) {
        if (job->expected[j] > 0)
            known[count++] = job->ratio[j];
    }
    job->freedom = (double)job->design->freedom;
    if (count > 0)
        job->freedom += xm_moderate(known, count, job->freedom);
    for (size_t j = 0, next = 0; j < job->fit->signatures; j++) {
        if (job->expected[j] > 0)
            job->ratio[j] = known[next++];
    }
    free(known);
    return count > 0;
}

static void test_effects(void *context, size_t from, size_t to)
{
    const test *job = context;
    for (size_t j = from; j < to; j++) {
        for (size_t i = 0; i < job->count; i++) {
            xm_effect *effect = &job->effect[j * job->count + i];
            double expected = job->expected[j] * job->squared_weights[i];
            double variance = effect->se + fmax(0, job->ratio[j] - 1) * expected;
            effect->se = sqrt(variance);
            if (variance == 0)
                continue;
            double dilution = variance / (job->ratio[j] * expected);
            double freedom = job->freedom * dilution * dilution;
            double t = effect->activity / effect->se;
            effect->z =
                isfinite(freedom) ? copysign(xm_normal_z_of_log_p(xm_t_log_p(t, freedom)), t) : t;
        }
    }
}

bool xm_pool_calibrated(const xm_activities *fit, const xm_sample_model *design,
                        const xm_contrast *contrasts, size_t count, xm_effect *effect)
{
    test job = {.fit = fit,
                .design = design,
                .contrasts = contrasts,
                .count = count,
                .effect = effect,
                .noise = xm_noise_make(design, contrasts, count),
                .first_variance = xm_alloc(count, sizeof(double)),
                .squared_weights = xm_alloc(count, sizeof(double)),
                .expected = xm_alloc(fit->signatures, sizeof(double)),
                .ratio = xm_alloc(fit->signatures, sizeof(double))};
    job.first_residual =
        xm_noise_propagate(&job.noise, fit->se, fit->correlation, job.first_variance);
    xm_noise_of_unit(&job.noise, job.squared_weights);
    xm_parallel_ranges(fit->signatures, SIGNATURES_PER_TASK, estimate, &job);
    bool replicated = moderate_ratios(&job);
    xm_parallel_ranges(fit->signatures, SIGNATURES_PER_TASK, test_effects, &job);
    xm_noise_free(&job.noise);
    free(job.first_variance);
    free(job.squared_weights);
    free(job.expected);
    free(job.ratio);
    return replicated;
}

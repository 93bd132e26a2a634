#include "model/marks/covariance.h"

#include <math.h>

#include "libcommon/base/cpu.h"
#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/linalg/blas.h"

enum { PARTS = 16 };

typedef struct {
    size_t rows;
    double *sum;      /* marks x samples */
    double *products; /* marks x marks */
} part_sums;

typedef struct {
    const xm_mark_signals *signals;
    double *origin; /* a complete row; taking the others from it keeps the sums small */
    double *ones;
    part_sums part[PARTS];
} summation;

XM_VECTORISED(shift,
              (const double *values, double mean, const double *origin, size_t count,
               double *restrict out),
              (values, mean, origin, count, out))
{
    for (size_t i = 0; i < count; i++)
        out[i] = values[i] - mean - origin[i];
}

/* Fills `out`, marks x samples, unless the row has a missing value. */
static bool gather_row(const summation *job, size_t row, double *out)
{
    const xm_mark_signals *signals = job->signals;
    size_t samples = signals->samples;
    for (size_t mark = 0; mark < signals->marks; mark++) {
        const double *values = signals->line[row * signals->marks + mark];
        double mean = xm_dot(values, job->ones, samples) / (double)samples;
        if (isnan(mean))
            return false;
        shift(values, signals->centre_rows ? mean : 0, job->origin + mark * samples, samples,
              out + mark * samples);
    }
    return true;
}

static void sum_part(void *context, size_t index, size_t worker)
{
    (void)worker;
    summation *job = context;
    size_t marks = job->signals->marks;
    size_t samples = job->signals->samples;
    size_t rows = job->signals->rows;
    part_sums part = {0, xm_alloc(marks * samples, sizeof(double)),
                      xm_alloc(marks * marks, sizeof(double))};
    double *values = xm_alloc(marks * samples, sizeof *values);
    for (size_t row = rows * index / PARTS; row < rows * (index + 1) / PARTS; row++) {
        if (!gather_row(job, row, values))
            continue;
        part.rows++;
        for (size_t i = 0; i < marks * samples; i++)
            part.sum[i] += values[i];
        for (size_t i = 0; i < marks; i++) {
            for (size_t j = 0; j <= i; j++)
                part.products[i * marks + j] +=
                    xm_dot(values + i * samples, values + j * samples, samples);
        }
    }
    job->part[index] = part;
    free(values);
}

static void absorb(part_sums *total, part_sums *part, size_t marks, size_t samples)
{
    total->rows += part->rows;
    for (size_t i = 0; i < marks * samples; i++)
        total->sum[i] += part->sum[i];
    for (size_t i = 0; i < marks * marks; i++)
        total->products[i] += part->products[i];
    free(part->sum);
    free(part->products);
}

size_t xm_mark_covariance(const xm_mark_signals *signals, double *covariance)
{
    size_t marks = signals->marks;
    size_t samples = signals->samples;
    summation job = {.signals = signals,
                     .origin = xm_alloc(marks * samples, sizeof(double)),
                     .ones = xm_alloc(samples, sizeof(double))};
    for (size_t s = 0; s < samples; s++)
        job.ones[s] = 1;
    double *first = xm_alloc(marks * samples, sizeof *first);
    for (size_t row = 0; row < signals->rows && !gather_row(&job, row, first); row++)
        ;
    free(job.origin);
    job.origin = first;
    xm_parallel_for(PARTS, sum_part, &job);

    part_sums *total = job.part;
    for (size_t index = 1; index < PARTS; index++)
        absorb(total, &job.part[index], marks, samples);
    double rows = (double)total->rows;
    for (size_t i = 0; i < marks; i++) {
        for (size_t j = 0; j <= i; j++) {
            double means = xm_dot(total->sum + i * samples, total->sum + j * samples, samples);
            covariance[i * marks + j] =
                (total->products[i * marks + j] - means / rows) / (rows * (double)samples);
        }
    }
    free(total->sum);
    free(total->products);
    free(job.origin);
    free(job.ones);
    return total->rows;
}

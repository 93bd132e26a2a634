#include "model/expression/cpm.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/stats/select.h"

enum { VALUES_PER_TASK = 64 << 10 };

static const double TOLERANCE = 1e-14; /* edgeR's */

static double *cpm_per_count(const double *library_size, size_t columns)
{
    double *scale = xm_alloc(columns, sizeof *scale);
    for (size_t column = 0; column < columns; column++)
        scale[column] = 1e6 / library_size[column];
    return scale;
}

typedef struct {
    xm_signal counts;
    double *scale;
    double cutoff, samples_needed, total_needed;
    size_t *passes;
} filter_job;

static void test_rows(void *context, size_t from, size_t to)
{
    const filter_job *job = context;
    for (size_t row = from; row < to; row++) {
        const double *counts = job->counts.values + row * job->counts.columns;
        size_t samples = 0;
        double total = 0;
        for (size_t column = 0; column < job->counts.columns; column++)
            samples += counts[column] * job->scale[column] >= job->cutoff;
        for (size_t column = 0; column < job->counts.columns && total < job->total_needed; column++)
            total += counts[column];
        job->passes[row] = (double)samples >= job->samples_needed && total >= job->total_needed;
    }
}

size_t xm_filter_counts(xm_signal counts, const double *library_size, size_t smallest_group,
                        const xm_count_filter *filter, size_t *kept)
{
    double samples = (double)smallest_group;
    if (samples > filter->large_n)
        samples = filter->large_n + (samples - filter->large_n) * filter->min_prop;
    double *scratch = xm_alloc(counts.columns, sizeof *scratch);
    double median_size = xm_select_quantile(library_size, counts.columns, 0.5, scratch);
    free(scratch);
    filter_job job = {.counts = counts,
                      .scale = cpm_per_count(library_size, counts.columns),
                      .cutoff = filter->min_count / median_size * 1e6,
                      .samples_needed = samples - TOLERANCE,
                      .total_needed = filter->min_total_count - TOLERANCE,
                      .passes = kept};
    xm_parallel_ranges(counts.rows, VALUES_PER_TASK / counts.columns + 1, test_rows, &job);
    free(job.scale);
    size_t count = 0;
    for (size_t row = 0; row < counts.rows; row++) {
        if (job.passes[row])
            kept[count++] = row;
    }
    return count;
}

typedef struct {
    xm_signal counts;
    double *scale;
    bool logs;
    double pseudocount;
} cpm_job;

static void convert_rows(void *context, size_t from, size_t to)
{
    const cpm_job *job = context;
    for (size_t row = from; row < to; row++) {
        double *values = job->counts.values + row * job->counts.columns;
        for (size_t column = 0; column < job->counts.columns; column++) {
            double cpm = values[column] * job->scale[column];
            values[column] = job->logs ? log2(cpm + job->pseudocount) : cpm;
        }
    }
}

void xm_counts_to_cpm(xm_signal counts, const double *library_size, bool logs, double pseudocount)
{
    cpm_job job = {counts, cpm_per_count(library_size, counts.columns), logs, pseudocount};
    xm_parallel_ranges(counts.rows, VALUES_PER_TASK / counts.columns + 1, convert_rows, &job);
    free(job.scale);
}

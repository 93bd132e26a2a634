#include "model/expression/tmm.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/stats/select.h"

/* The expressions follow edgeR's operation by operation. Counts give many tied ratios, rounding
 * decides which of them stay tied, and a tie is trimmed or kept as a whole. */

enum { WORK_ARRAYS = 4 };

/* A row that is non-zero in the reference library. */
typedef struct {
    size_t row;
    double share, log_share, variance;
} reference_row;

typedef struct {
    xm_signal counts;
    const double *library_size;
    xm_tmm_trim trim;
    bool *counted; /* per row: non-zero somewhere */
    reference_row *reference;
    size_t reference_rows;
    double *work;   /* WORK_ARRAYS columns per worker */
    double *result; /* per column */
} tmm_job;

static double *work_of(const tmm_job *job, size_t worker)
{
    return job->work + worker * WORK_ARRAYS * job->counts.rows;
}

static size_t mark_counted_rows(tmm_job *job)
{
    size_t counted = 0;
    for (size_t row = 0; row < job->counts.rows; row++) {
        const double *values = job->counts.values + row * job->counts.columns;
        for (size_t column = 0; column < job->counts.columns && !job->counted[row]; column++)
            job->counted[row] = values[column] > 0;
        counted += job->counted[row];
    }
    return counted;
}

static void find_upper_quartile(void *context, size_t column, double *values, size_t worker)
{
    const tmm_job *job = context;
    size_t count = 0;
    for (size_t row = 0; row < job->counts.rows; row++) {
        values[count] = values[row];
        count += job->counted[row];
    }
    job->result[column] =
        xm_select_quantile(values, count, 0.75, work_of(job, worker)) / job->library_size[column];
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type of a column task */
static void sum_roots(void *context, size_t column, double *values, size_t worker)
{
    (void)worker;
    const tmm_job *job = context;
    double sum = 0;
    for (size_t row = 0; row < job->counts.rows; row++)
        sum += sqrt(values[row]);
    job->result[column] = sum;
}

/* The library with the most typical upper quartile; in sparse data, the fullest one. */
static size_t choose_reference(tmm_job *job)
{
    size_t columns = job->counts.columns;
    double *score = job->result;
    xm_columns_visit(job->counts, find_upper_quartile, job);
    double *scratch = xm_alloc(columns, sizeof *scratch);
    bool sparse = xm_select_quantile(score, columns, 0.5, scratch) < 1e-20;
    free(scratch);
    if (sparse) {
        xm_columns_visit(job->counts, sum_roots, job);
    } else {
        long double sum = 0;
        for (size_t column = 0; column < columns; column++)
            sum += score[column];
        double mean = (double)(sum / (long double)columns);
        for (size_t column = 0; column < columns; column++)
            score[column] = -fabs(score[column] - mean);
    }
    size_t best = 0;
    for (size_t column = 1; column < columns; column++)
        best = score[column] > score[best] ? column : best;
    return best;
}

static double log_variance(double count, double library_size)
{
    return (library_size - count) / library_size / count;
}

static void describe_reference(tmm_job *job, size_t column)
{
    double size = job->library_size[column];
    for (size_t row = 0; row < job->counts.rows; row++) {
        double count = job->counts.values[row * job->counts.columns + column];
        if (count / size > 0)
            job->reference[job->reference_rows++] =
                (reference_row){row, count / size, log2(count / size), log_variance(count, size)};
    }
}

typedef struct {
    double low, high; /* inclusive */
} interval;

static double mean_rank(xm_ranked tie)
{
    return (double)tie.below + (double)(tie.equal - 1) / 2;
}

/* The values whose rank, averaged over ties, survives the trimming. */
static interval trimmed_range(const double *values, size_t count, double trim, double *scratch)
{
    size_t first = (size_t)((double)count * trim);
    size_t last = count - 1 - first;
    xm_ranked low = xm_select_rank(values, count, first, scratch);
    xm_ranked high = xm_select_rank(values, count, last, scratch);
    return (interval){mean_rank(low) >= (double)first ? low.value : nextafter(low.value, INFINITY),
                      mean_rank(high) <= (double)last ? high.value
                                                      : nextafter(high.value, -INFINITY)};
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type of a column task */
static void find_log_factor(void *context, size_t column, double *counts, size_t worker)
{
    const tmm_job *job = context;
    double size = job->library_size[column];
    double *ratio = work_of(job, worker);
    double *abundance = ratio + job->counts.rows;
    double *variance = abundance + job->counts.rows;
    double *scratch = variance + job->counts.rows;
    size_t shared = 0;
    bool differs = false;
    for (size_t i = 0; i < job->reference_rows; i++) {
        const reference_row *reference = &job->reference[i];
        double count = counts[reference->row];
        if (count == 0)
            continue;
        ratio[shared] = log2(count / size / reference->share);
        abundance[shared] = (log2(count / size) + reference->log_share) / 2;
        variance[shared] = log_variance(count, size) + reference->variance;
        differs |= fabs(ratio[shared]) >= 1e-6;
        shared += isfinite(ratio[shared]) != 0;
    }
    job->result[column] = 0;
    if (!differs || shared == 0)
        return;

    interval ratios = trimmed_range(ratio, shared, job->trim.ratios, scratch);
    interval abundances = trimmed_range(abundance, shared, job->trim.abundance, scratch);
    double weighted = 0;
    double weights = 0;
    for (size_t i = 0; i < shared; i++) {
        int kept = (ratio[i] >= ratios.low) & (ratio[i] <= ratios.high) &
                   (abundance[i] >= abundances.low) & (abundance[i] <= abundances.high);
        double weight = kept / variance[i];
        weighted += weight * ratio[i];
        weights += weight;
    }
    if (isfinite(weighted / weights))
        job->result[column] = weighted / weights;
}

double *xm_tmm_factors(xm_signal counts, const double *library_size, xm_tmm_trim trim)
{
    tmm_job job = {.counts = counts,
                   .library_size = library_size,
                   .trim = trim,
                   .counted = xm_alloc(counts.rows, sizeof(bool)),
                   .reference = xm_alloc(counts.rows, sizeof(reference_row)),
                   .work = xm_alloc(xm_threads() * WORK_ARRAYS, counts.rows * sizeof(double)),
                   .result = xm_alloc(counts.columns, sizeof(double))};
    if (counts.columns > 1 && mark_counted_rows(&job) > 0) {
        describe_reference(&job, choose_reference(&job));
        xm_columns_visit(counts, find_log_factor, &job);
    }
    double mean = 0;
    for (size_t column = 0; column < counts.columns; column++)
        mean += job.result[column] / (double)counts.columns;
    for (size_t column = 0; column < counts.columns; column++)
        job.result[column] = exp2(job.result[column] - mean);
    free(job.counted);
    free(job.reference);
    free(job.work);
    return job.result;
}

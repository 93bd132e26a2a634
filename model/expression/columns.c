#include "model/expression/columns.h"

#include "libcommon/base/cpu.h"
#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"

/* A strip takes two cache lines of each row. */
enum { STRIP_COLUMNS = 16, TILE_ROWS = 8, PREFETCH_ROWS = 16 };

typedef struct {
    xm_signal signal;
    size_t width; /* of a strip */
    xm_column_task *task;
    void *context;
    double **strip; /* per worker, column-major */
} column_job;

static void copy_strip(xm_signal signal, size_t first, size_t width, double *strip)
{
    for (size_t top = 0; top < signal.rows; top += TILE_ROWS) {
        size_t height = XM_MIN(TILE_ROWS, signal.rows - top);
        const double *tile = signal.values + top * signal.columns + first;
        for (size_t row = PREFETCH_ROWS; row < XM_MIN(PREFETCH_ROWS + TILE_ROWS, signal.rows - top);
             row++) {
            __builtin_prefetch(tile + row * signal.columns);
            __builtin_prefetch(tile + row * signal.columns + width / 2);
            __builtin_prefetch(tile + row * signal.columns + width - 1);
        }
        for (size_t column = 0; column < width; column++) {
            double *copy = strip + column * signal.rows + top;
            for (size_t row = 0; row < height; row++)
                copy[row] = tile[row * signal.columns + column];
        }
    }
}

static void work_on_strip(void *context, size_t index, size_t worker)
{
    const column_job *job = context;
    size_t first = index * job->width;
    size_t width = XM_MIN(job->width, job->signal.columns - first);
    if (!job->strip[worker])
        job->strip[worker] = xm_alloc(job->width * job->signal.rows, sizeof(double));
    double *strip = job->strip[worker];
    copy_strip(job->signal, first, width, strip);
    for (size_t column = 0; column < width; column++)
        job->task(job->context, first + column, strip + column * job->signal.rows, worker);
}

void xm_columns_visit(xm_signal signal, xm_column_task *task, void *context)
{
    size_t width = XM_MIN(STRIP_COLUMNS, signal.columns / (4 * xm_threads()) + 1);
    column_job job = {signal, width, task, context, xm_alloc(xm_threads(), sizeof(double *))};
    xm_parallel_for((signal.columns + width - 1) / width, work_on_strip, &job);
    for (size_t worker = 0; worker < xm_threads(); worker++)
        free(job.strip[worker]);
    free(job.strip);
}

/* Knuth's two-sum: `lost` collects what each addition rounds away. */
XM_VECTORISED(add_rows,
              (xm_signal part, size_t stride, double *restrict sum, double *restrict lost),
              (part, stride, sum, lost))
{
    for (size_t row = 0; row < part.rows; row++) {
        const double *values = part.values + row * stride;
        for (size_t column = 0; column < part.columns; column++) {
            double total = sum[column] + values[column];
            double added = total - sum[column];
            lost[column] += (sum[column] - (total - added)) + (values[column] - added);
            sum[column] = total;
        }
    }
}

typedef struct {
    xm_signal signal;
    double *sum;
} sum_job;

static void sum_columns(void *context, size_t from, size_t to)
{
    const sum_job *job = context;
    size_t width = to - from;
    double *sum = xm_alloc(2 * width, sizeof *sum);
    xm_signal part = {job->signal.values + from, job->signal.rows, width};
    add_rows(part, job->signal.columns, sum, sum + width);
    for (size_t column = 0; column < width; column++)
        job->sum[from + column] = sum[column] + sum[width + column];
    free(sum);
}

double *xm_column_sums(xm_signal signal)
{
    sum_job job = {signal, xm_alloc(signal.columns, sizeof(double))};
    size_t step = XM_MAX(signal.columns / xm_threads() + 1, 2 * (size_t)STRIP_COLUMNS);
    xm_parallel_ranges(signal.columns, step, sum_columns, &job);
    return job.sum;
}

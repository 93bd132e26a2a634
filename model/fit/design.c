#include "model/fit/design.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/linalg/blas.h"
#include "model/linalg/gram.h"

double xm_column_deviation(const xm_sparse *column, size_t rows, double *mean)
{
    double count = (double)column->count;
    double sum = column->values ? 0 : count;
    for (size_t i = 0; column->values && i < column->count; i++)
        sum += column->values[i];
    double centre = *mean = sum / (double)rows;
    double squares = column->values ? 0 : count * (1 - centre) * (1 - centre);
    for (size_t i = 0; column->values && i < column->count; i++)
        squares += (column->values[i] - centre) * (column->values[i] - centre);
    double deviation = sqrt((squares + ((double)rows - count) * centre * centre) / (double)rows);
    return deviation > 1e-10 * fabs(centre) ? deviation : 0;
}

static void measure_columns(void *context, size_t from, size_t to)
{
    const xm_design *design = context;
    for (size_t j = from; j < to; j++)
        design->deviation[j] =
            xm_column_deviation(&design->column[j], design->rows, &design->mean[j]);
}

xm_design xm_design_make(const xm_sparse *column, size_t columns, size_t rows, bool scaled)
{
    xm_design design = {.rows = rows,
                        .columns = columns,
                        .column = column,
                        .row = xm_sparse_transpose(column, columns, rows),
                        .mean = xm_alloc(columns, sizeof(double)),
                        .deviation = xm_alloc(columns, sizeof(double)),
                        .weight = xm_alloc(columns, sizeof(double))};
    xm_parallel_ranges(columns, 256, measure_columns, &design);
    for (size_t j = 0; j < columns; j++) {
        if (design.deviation[j] > 0)
            design.weight[j] = scaled ? 1 / design.deviation[j] : 1;
    }
    return design;
}

double xm_design_mean_variance(const xm_design *design)
{
    double sum = 0;
    for (size_t j = 0; j < design->columns; j++)
        sum += pow(design->deviation[j] * design->weight[j], 2);
    return sum / (double)design->columns;
}

void xm_design_project(const xm_design *design, xm_range rows, const double *v, size_t width,
                       double *out)
{
    double *sum = xm_alloc(width, sizeof *sum);
    for (size_t i = 0; i < rows.to - rows.from; i++) {
        for (size_t c = 0; c < width; c++)
            sum[c] += v[i * width + c];
    }
    xm_sparse_multiply(design->column, design->columns, rows, v, width, out);
    for (size_t j = 0; j < design->columns; j++) {
        for (size_t c = 0; c < width; c++)
            out[j * width + c] =
                (out[j * width + c] - design->mean[j] * sum[c]) * design->weight[j];
    }
    free(sum);
}

void xm_design_predict(const xm_design *design, xm_range rows, const double *b, size_t width,
                       double *out)
{
    double *raw = xm_resize(NULL, design->columns, width * sizeof *raw);
    double *offset = xm_alloc(width, sizeof *offset);
    for (size_t j = 0; j < design->columns; j++) {
        for (size_t c = 0; c < width; c++) {
            raw[j * width + c] = b[j * width + c] * design->weight[j];
            offset[c] += design->mean[j] * raw[j * width + c];
        }
    }
    size_t count = rows.to - rows.from;
    xm_sparse_multiply(design->row + rows.from, count, (xm_range){0, design->columns}, raw, width,
                       out);
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < width; c++)
            out[i * width + c] -= offset[c];
    }
    free(raw);
    free(offset);
}

typedef struct {
    const xm_design *design;
    double *gram;
    double *row_mean; /* of the uncentred Gram matrix, in the dual form */
    double grand_mean;
} centring;

static void centre_column_products(void *context, size_t from, size_t to)
{
    const centring *job = context;
    const double *mean = job->design->mean;
    const double *weight = job->design->weight;
    double rows = (double)job->design->rows;
    for (size_t i = from; i < to; i++) {
        double *line = job->gram + i * job->design->columns;
        for (size_t j = 0; j < job->design->columns; j++)
            line[j] = (line[j] - rows * (mean[i] * mean[j])) * (weight[i] * weight[j]);
    }
}

static void centre_row_products(void *context, size_t from, size_t to)
{
    const centring *job = context;
    for (size_t i = from; i < to; i++) {
        double *line = job->gram + i * job->design->rows;
        for (size_t j = 0; j < job->design->rows; j++)
            line[j] += job->grand_mean - (job->row_mean[i] + job->row_mean[j]);
    }
}

static void fill_dual_gram(centring *job)
{
    const xm_design *design = job->design;
    double *squared = xm_alloc(design->columns, sizeof *squared);
    double *weighted_mean = xm_alloc(design->columns, sizeof *weighted_mean);
    for (size_t j = 0; j < design->columns; j++) {
        squared[j] = design->weight[j] * design->weight[j];
        weighted_mean[j] = squared[j] * design->mean[j];
    }
    xm_gram(design->row, design->rows, design->columns, squared, job->gram);
    job->row_mean = xm_alloc(design->rows, sizeof *job->row_mean);
    xm_sparse_multiply(design->row, design->rows, (xm_range){0, design->columns}, weighted_mean, 1,
                       job->row_mean);
    job->grand_mean = xm_dot(weighted_mean, design->mean, design->columns);
    xm_parallel_ranges(design->rows, 128, centre_row_products, job);
    free(job->row_mean);
    free(weighted_mean);
    free(squared);
}

double *xm_design_gram(const xm_design *design)
{
    size_t order = xm_design_order(design);
    centring job = {.design = design, .gram = xm_resize(NULL, order, order * sizeof(double))};
    if (xm_design_is_dual(design)) {
        fill_dual_gram(&job);
    } else {
        xm_gram(design->column, order, design->rows, NULL, job.gram);
        xm_parallel_ranges(order, 128, centre_column_products, &job);
    }
    return job.gram;
}

void xm_design_free(xm_design *design)
{
    xm_sparse_free_all(design->row, design->rows);
    free(design->mean);
    free(design->deviation);
    free(design->weight);
    *design = (xm_design){0};
}

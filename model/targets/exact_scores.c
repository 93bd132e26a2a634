/* Removing one entry changes Z'Z by a matrix of rank two, so each refit has a closed form. With
 * n the entry in the units of Z, u = (Z C)_pm, c = C_mm and v = 1 - 1/rows - (Z C Z')_pp:
 *
 *     D    = (1 - n u)^2 + n^2 c v                       the ratio of the determinants of C^-1
 *     dQ_s = (2 n (1 - n u) B_ms R_ps + n^2 v B_ms^2 - n^2 c R_ps^2) / D
 *     S_pm = sum over s of log(D) / 2 + rows / 2 * log(1 + dQ_s / Q_s)
 *
 * where Q_s = |R_s|^2 + k |B_s|^2. */
#include <math.h>

#include "libcommon/base/cpu.h"
#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/fit/ridge.h"
#include "model/linalg/blas.h"
#include "model/targets/scores.h"

enum { STRIP = 64, ROWS_PER_TASK = 512, LANES = 4 };

/* The samples that share one penalty, and a strip of the columns. */
typedef struct {
    const xm_scorer *scorer;
    xm_ridge ridge;
    size_t samples;
    xm_range among;    /* the range of all samples in which they lie */
    double *inverse_q; /* per sample; 0 for the others */
    double *leverage;  /* per row */

    const size_t *column;
    size_t width;
    double *c; /* those columns of C */
    double *u; /* Z times them */
    double **score;
} refit;

static void load_strip(refit *job, const size_t *column, size_t width)
{
    const xm_design *design = job->scorer->design;
    job->column = column;
    job->width = width;
    if (xm_design_is_dual(design)) {
        double *unit = xm_alloc(design->columns, width * sizeof *unit);
        for (size_t i = 0; i < width; i++)
            unit[column[i] * width + i] = 1;
        xm_ridge_apply(&job->ridge, unit, width, job->c);
        free(unit);
    } else {
        for (size_t j = 0; j < design->columns; j++) {
            for (size_t i = 0; i < width; i++)
                job->c[j * width + i] = job->ridge.inverse[j * design->columns + column[i]];
        }
    }
    xm_design_predict(design, xm_design_all_rows(design), job->c, width, job->u);
}

/* A strip of columns, which is one word of each row's bits. */
typedef struct {
    const refit *job;
    size_t first, width;
    double offset[STRIP]; /* what centring takes from `u` */
    size_t *passed;       /* per row, its entries in earlier strips */
} leverage_strip;

static void add_row_leverage(void *context, size_t from, size_t to)
{
    const leverage_strip *strip = context;
    const xm_design *design = strip->job->scorer->design;
    const double *mean = design->mean + strip->first;
    double constant = xm_dot(mean, strip->offset, strip->width);
    for (size_t row = from; row < to; row++) {
        const xm_sparse *line = &design->row[row];
        const double *u = strip->job->u + row * strip->width;
        double sum = constant - xm_dot(mean, u, strip->width);
        for (uint64_t bits = line->bits[strip->first / STRIP]; bits; bits &= bits - 1) {
            int i = __builtin_ctzll(bits);
            sum +=
                (line->values ? line->values[strip->passed[row]++] : 1) * (u[i] - strip->offset[i]);
        }
        strip->job->leverage[row] += sum;
    }
}

/* Adds the terms of z'C z that pair a strip of columns with itself and with all later columns.
 * C is symmetric, so the latter count twice, and half the work is saved. */
static void add_strip_leverage(leverage_strip strip)
{
    const refit *job = strip.job;
    const xm_design *design = job->scorer->design;
    for (size_t j = strip.first; j < design->columns; j++) {
        double *line = job->c + (j - strip.first) * strip.width;
        double factor = design->weight[j] * (j < strip.first + strip.width ? 1 : 2);
        for (size_t i = 0; i < strip.width; i++) {
            line[i] = factor * design->weight[strip.first + i] *
                      job->ridge.inverse[j * design->columns + strip.first + i];
            strip.offset[i] += design->mean[j] * line[i];
        }
    }
    xm_sparse_multiply(design->row, design->rows, (xm_range){strip.first, design->columns}, job->c,
                       strip.width, job->u);
    xm_parallel_ranges(design->rows, ROWS_PER_TASK, add_row_leverage, &strip);
}

static void find_leverage(refit *job)
{
    const xm_design *design = job->scorer->design;
    bool dual = xm_design_is_dual(design);
    for (size_t row = 0; row < design->rows; row++)
        job->leverage[row] =
            dual ? 1 - job->ridge.k * job->ridge.inverse[row * (design->rows + 1)] : 0;
    size_t *passed = xm_alloc(design->rows, sizeof *passed);
    for (size_t first = 0; first < design->columns && !dual; first += STRIP)
        add_strip_leverage(
            (leverage_strip){job, first, XM_MIN(STRIP, design->columns - first), {0}, passed});
    free(passed);
}

/* dQ_s = a A_s R_s + b A_s^2 + c R_s^2, for a signature's activities and a row's residuals. */
typedef struct {
    double a, b, c;
    const double *activity, *residual, *inverse_q;
} entry_change;

XM_INLINE double relative_change(const entry_change *entry, size_t s)
{
    double activity = entry->activity[s];
    double r = entry->residual[s];
    return (activity * (entry->a * r + entry->b * activity) + entry->c * r * r) *
           entry->inverse_q[s];
}

/* (1 + x)(1 + y) - 1, which keeps the digits of small values. */
XM_INLINE double compound(double x, double y)
{
    return x + y + x * y;
}

/* The sum of log(1 + dQ_s / Q_s), by one logarithm of the product unless that is far from 1. */
XM_VECTORISED(sum_logs, (const entry_change *entry, xm_range among, double *sum),
              (entry, among, sum))
{
    double lane[LANES] = {0};
    size_t s = among.from;
    for (; s + LANES <= among.to; s += LANES) {
#pragma GCC unroll 1
        for (size_t i = 0; i < LANES; i++)
            lane[i] = compound(lane[i], relative_change(entry, s + i));
    }
    double product = 0;
    for (; s < among.to; s++)
        product = compound(product, relative_change(entry, s));
    bool near = true;
    for (size_t i = 0; i < LANES; i++) {
        near = near && fabs(lane[i]) < 0.5;
        product = compound(product, lane[i]);
    }
    *sum = near ? log1p(product) : 0;
    for (s = among.from; s < among.to && !near; s++)
        *sum += log1p(relative_change(entry, s));
}

static void score_column(void *context, size_t i, size_t worker)
{
    (void)worker;
    const refit *job = context;
    const xm_scorer *scorer = job->scorer;
    size_t column = job->column[i];
    double rows = (double)scorer->design->rows;
    const double *activity = scorer->activity + column * scorer->samples;
    double c = job->c[column * job->width + i];
    XM_FOR_ENTRIES (entry, &scorer->design->column[column]) {
        const double *residual = scorer->residual + entry.position * scorer->samples;
        double n = entry.value * scorer->design->weight[column];
        double kept = 1 - n * job->u[entry.position * job->width + i];
        double v = 1 - 1 / rows - job->leverage[entry.position];
        double d = kept * kept + n * n * c * v;
        double x = entry.value;
        const entry_change change = {2 * kept * x / d, v * x * x / d, -n * n * c / d,
                                     activity,         residual,      job->inverse_q};
        double sum;
        sum_logs(&change, job->among, &sum);
        job->score[i][entry.rank - 1] += ((double)job->samples * log(d) + rows * sum) / 2;
    }
}

/* Lists the samples with the penalty of `first`, and marks them done. A column of zeros says
 * nothing about any entry, and is passed over. */
static void take_samples(refit *job, const xm_penalty *penalty, size_t first, bool *done)
{
    const xm_scorer *scorer = job->scorer;
    job->samples = 0;
    job->among = (xm_range){first, first};
    for (size_t s = first; s < scorer->samples; s++) {
        job->inverse_q[s] = 0;
        if (done[s] || penalty[s].k != penalty[first].k || scorer->response_squares[s] == 0)
            continue;
        double q = scorer->residual_squares[s];
        for (size_t j = 0; j < scorer->design->columns; j++) {
            if (scorer->design->weight[j] > 0)
                q += penalty[s].k *
                     pow(scorer->activity[j * scorer->samples + s] / scorer->design->weight[j], 2);
        }
        done[s] = true;
        job->inverse_q[s] = 1 / q;
        job->among.to = s + 1;
        job->samples++;
    }
}

static int add_scores(refit *job, double k, const size_t *columns, size_t count, double **score,
                      xm_error *err)
{
    const xm_design *design = job->scorer->design;
    int status = xm_ridge_make(design, xm_design_gram(design), k, &job->ridge, err);
    if (status == 0)
        find_leverage(job);
    for (size_t first = 0; first < count && status == 0; first += STRIP) {
        load_strip(job, columns + first, XM_MIN(STRIP, count - first));
        job->score = score + first;
        xm_parallel_for(job->width, score_column, job);
    }
    xm_ridge_free(&job->ridge);
    return status;
}

int xm_scores_exact(const xm_scorer *scorer, const xm_penalty *penalty, const size_t *columns,
                    size_t count, double **score, xm_error *err)
{
    const xm_design *design = scorer->design;
    double numbers = pow((double)xm_design_order(design), 2) +
                     (double)((design->rows + design->columns) * STRIP);
    for (size_t i = 0; i < count; i++)
        numbers += (double)design->column[columns[i]].count;
    if (xm_blas_require(numbers * sizeof(double), "the exact score", err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        score[i] = xm_alloc(design->column[columns[i]].count, sizeof **score);

    refit job = {.scorer = scorer,
                 .inverse_q = xm_alloc(scorer->samples, sizeof *job.inverse_q),
                 .leverage = xm_alloc(design->rows, sizeof *job.leverage),
                 .c = xm_alloc(design->columns, STRIP * sizeof *job.c),
                 .u = xm_alloc(design->rows, STRIP * sizeof *job.u)};
    bool *done = xm_alloc(scorer->samples, sizeof *done);
    int status = 0;
    for (size_t s = 0; s < scorer->samples && status == 0; s++) {
        take_samples(&job, penalty, s, done);
        if (job.samples > 0)
            status = add_scores(&job, penalty[s].k, columns, count, score, err);
    }
    free(done);
    free(job.inverse_q);
    free(job.leverage);
    free(job.c);
    free(job.u);
    return status;
}

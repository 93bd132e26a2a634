#include "model/targets/scores.h"

#include <math.h>

#include "libcommon/base/cpu.h"
#include "libcommon/base/memory.h"
#include "model/linalg/blas.h"

enum { CHECKED_COLUMNS = 64, ROWS_AT_ONCE = 4096, LANES = 4 };

/* Well above the rounding of a fit table, and below what one changed row in 100,000 would give. */
#define MATCH_TOLERANCE 1e-6
/* Coordinate descent stops a little short of the minimum. */
#define DESCENT_TOLERANCE 1e-5

XM_VECTORISED(subtract_fitted,
              (double *restrict y, const double *fitted, size_t samples, double *restrict before,
               double *restrict after),
              (y, fitted, samples, before, after))
{
    for (size_t s = 0; s < samples; s++) {
        before[s] += y[s] * y[s];
        y[s] -= fitted[s];
        after[s] += y[s] * y[s];
    }
}

xm_scorer xm_scorer_make(const xm_design *design, double *y, const double *activity, size_t samples)
{
    xm_scorer scorer = {design,
                        activity,
                        samples,
                        y,
                        xm_alloc(samples, sizeof(double)),
                        xm_alloc(samples, sizeof(double))};
    double *b = xm_alloc(design->columns, samples * sizeof *b);
    for (size_t i = 0; i < design->columns * samples; i++) {
        if (design->weight[i / samples] > 0)
            b[i] = activity[i] / design->weight[i / samples];
    }
    double *fitted = xm_resize(NULL, ROWS_AT_ONCE, samples * sizeof *fitted);
    for (size_t from = 0; from < design->rows; from += ROWS_AT_ONCE) {
        xm_range rows = {from, XM_MIN(from + ROWS_AT_ONCE, design->rows)};
        xm_design_predict(design, rows, b, samples, fitted);
        for (size_t row = from; row < rows.to; row++)
            subtract_fitted(y + row * samples, fitted + (row - from) * samples, samples,
                            scorer.response_squares, scorer.residual_squares);
    }
    free(b);
    free(fitted);
    return scorer;
}

void xm_scorer_free(xm_scorer *scorer)
{
    free(scorer->residual);
    free(scorer->response_squares);
    free(scorer->residual_squares);
    *scorer = (xm_scorer){0};
}

/* How far a gradient Z'R is from k B + l1 sign(B). */
static double imbalance(double gradient, double b, xm_penalty penalty)
{
    if (b == 0)
        return fabs(gradient) - penalty.l1;
    return fabs(gradient - penalty.k * b - copysign(penalty.l1, b));
}

/* Every column enters R, so a few of these equations check them all. A lasso has equations only for
 * the few coefficients that are not 0, and so has all its columns checked. */
bool xm_scorer_matches(const xm_scorer *scorer, const xm_penalty *penalty)
{
    xm_design first = *scorer->design;
    if (penalty->l1 == 0)
        first.columns = XM_MIN(first.columns, CHECKED_COLUMNS);
    size_t samples = scorer->samples;
    double *gradient = xm_alloc(first.columns, samples * sizeof *gradient);
    xm_design_project(&first, xm_design_all_rows(&first), scorer->residual, samples, gradient);
    double tolerance = penalty->l1 == 0 ? MATCH_TOLERANCE : DESCENT_TOLERANCE;
    bool matches = true;
    for (size_t j = 0; j < first.columns; j++) {
        double length = first.deviation[j] * first.weight[j] * sqrt((double)first.rows);
        for (size_t s = 0; s < samples; s++) {
            double activity = scorer->activity[j * samples + s];
            double b = activity == 0 ? 0 : activity / first.weight[j];
            matches = matches && imbalance(gradient[j * samples + s], b, penalty[s]) <=
                                     tolerance * length * sqrt(scorer->response_squares[s]);
        }
    }
    free(gradient);
    return matches;
}

XM_VECTORISED(score_entries,
              (const xm_scorer *scorer, size_t column, double squares, double scale, double *score),
              (scorer, column, squares, scale, score))
{
    size_t samples = scorer->samples;
    const double *activity = scorer->activity + column * samples;
    XM_FOR_ENTRIES (entry, &scorer->design->column[column]) {
        const double *residual = scorer->residual + entry.position * samples;
        double lane[LANES] = {0};
        size_t s = 0;
        for (; s + LANES <= samples; s += LANES) {
            for (size_t i = 0; i < LANES; i++)
                lane[i] += residual[s + i] * activity[s + i];
        }
        double product = (lane[0] + lane[2]) + (lane[1] + lane[3]);
        for (; s < samples; s++)
            product += residual[s] * activity[s];
        score[entry.rank - 1] = entry.value * (2 * product + entry.value * squares) * scale;
    }
}

double *xm_scores_fixed(const xm_scorer *scorer, size_t column)
{
    size_t samples = scorer->samples;
    const double *activity = scorer->activity + column * samples;
    double error = 0;
    for (size_t s = 0; s < samples; s++)
        error += scorer->residual_squares[s];
    double *score = xm_resize(NULL, scorer->design->column[column].count, sizeof *score);
    score_entries(scorer, column, xm_dot(activity, activity, samples),
                  error > 0 ? (double)(scorer->design->rows * samples) / error : 0, score);
    return score;
}

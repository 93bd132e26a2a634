#include "model/fit/moments.h"

#include <math.h>

#include "libcommon/base/memory.h"

static void add_value(xm_moments *sums, double value, double times)
{
    double square = value * value;
    sums->squares += times * square;
    sums->cubes += times * square * value;
    sums->fourths += times * square * square;
}

static xm_moments scaled(xm_moments sums)
{
    double squares = sums.squares;
    if (!(squares * squares > 0 && isfinite(sums.fourths)))
        return (xm_moments){squares, 0, 0};
    return (xm_moments){squares, sums.cubes / squares / sqrt(squares),
                        sums.fourths / squares / squares};
}

xm_moments xm_signature_moments(const xm_design *design, size_t signature)
{
    const xm_sparse *column = &design->column[signature];
    double mean = design->mean[signature];
    double weight = design->weight[signature];
    xm_moments sums = {0};
    add_value(&sums, -mean * weight, (double)(design->rows - column->count));
    if (!column->values)
        add_value(&sums, (1 - mean) * weight, (double)column->count);
    for (size_t i = 0; column->values && i < column->count; i++)
        add_value(&sums, (column->values[i] - mean) * weight, 1);
    return scaled(sums);
}

xm_residual_shape *xm_residual_shapes(const xm_fit_problem *problem, const double *residuals,
                                      size_t width)
{
    xm_moments *sums = xm_alloc(width, sizeof *sums);
    double *locus = xm_alloc(width, sizeof *locus);
    double loci = 0;
    for (size_t row = 0; row < problem->rows; row++) {
        for (size_t s = 0; s < width; s++)
            locus[s] += residuals[row * width + s];
        if (row + 1 < problem->rows && problem->draw[row + 1] == problem->draw[row])
            continue;
        loci++;
        for (size_t s = 0; s < width; s++) {
            add_value(&sums[s], locus[s], 1);
            locus[s] = 0;
        }
    }
    double rows = (double)problem->rows;
    xm_residual_shape *shape = xm_alloc(width, sizeof *shape);
    for (size_t s = 0; s < width; s++) {
        xm_moments moments = scaled(sums[s]);
        shape[s] = (xm_residual_shape){moments.squares, moments.cubes * sqrt(rows),
                                       fmax(moments.fourths - 3 / loci, 0) * rows};
    }
    free(sums);
    free(locus);
    return shape;
}

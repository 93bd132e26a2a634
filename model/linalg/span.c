#include "model/linalg/span.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "model/linalg/blas.h"
#include "model/linalg/cholesky.h"

/* Keeps dependent columns solvable, and moves the share by less than 1e-4. */
static const double RIDGE = 1e-12;

double xm_share_outside_span(const double *x, size_t rows, size_t columns, const double *y)
{
    xm_view matrix = xm_view_of(x, rows, columns);
    double *gram = xm_alloc(columns, columns * sizeof *gram);
    double *projection = xm_alloc(columns, sizeof *projection);
    xm_multiply(xm_transposed(matrix), matrix, gram);
    xm_multiply(xm_transposed(matrix), xm_view_of(y, rows, 1), projection);
    double ridge = RIDGE * xm_dot(x, x, rows * columns);
    for (size_t i = 0; i < columns; i++)
        gram[i * columns + i] += ridge;
    double *weights = xm_duplicate(projection, columns, sizeof *weights);
    double explained =
        xm_spd_solve(gram, columns, weights, 1) ? xm_dot(weights, projection, columns) : 0;
    double total = xm_dot(y, y, rows);
    free(gram);
    free(projection);
    free(weights);
    return total > 0 ? sqrt(fmax(1 - explained / total, 0)) : 0;
}

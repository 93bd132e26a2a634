#include "model/fit/descent.h"

#include <math.h>

#include "libcommon/base/cpu.h"

enum { MAX_SWEEPS = 100000 };

XM_VECTORISED(subtract_multiple,
              (double *restrict vector, const double *restrict column, double step, size_t count),
              (vector, column, step, count))
{
    for (size_t i = 0; i < count; i++)
        vector[i] -= step * column[i];
}

void xm_subtract_multiple(double *vector, const double *column, double step, size_t count)
{
    subtract_multiple(vector, column, step, count);
}

static double sweep(const xm_descent *problem, double *b, double *gradient)
{
    double largest = 0;
    for (size_t j = 0; j < problem->order; j++) {
        const double *column = problem->matrix + j * problem->order;
        double pull = gradient[j] + column[j] * b[j];
        double excess = fabs(pull) - problem->l1;
        double next = excess > 0 ? copysign(excess, pull) / (column[j] + problem->l2) : 0;
        double step = next - b[j];
        if (step == 0)
            continue;
        b[j] = next;
        subtract_multiple(gradient, column, step, problem->order);
        if (column[j] * step * step > largest)
            largest = column[j] * step * step;
    }
    return largest;
}

void xm_descend(const xm_descent *problem, double *b, double *gradient)
{
    size_t sweeps = 1;
    while (sweep(problem, b, gradient) > problem->tolerance && sweeps < MAX_SWEEPS)
        sweeps++;
}

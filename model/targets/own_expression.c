#include "model/targets/own_expression.h"

#include <math.h>

#include "libcommon/base/names.h"
#include "model/stats/distributions.h"

#define ROLE_LEVEL 0.05

/* NaN for a constant. Values are taken from the first, so that a constant stays exact. */
static double pearson(const double *x, const double *y, size_t count)
{
    double mean_x = 0;
    double mean_y = 0;
    for (size_t i = 0; i < count; i++) {
        mean_x += (x[i] - x[0]) / (double)count;
        mean_y += (y[i] - y[0]) / (double)count;
    }
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (size_t i = 0; i < count; i++) {
        double dx = x[i] - x[0] - mean_x;
        double dy = y[i] - y[0] - mean_y;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
    }
    return xy / sqrt(xx * yy);
}

xm_own_expression xm_own_expression_best(const double *activity, const double *expression,
                                         size_t samples, const uint32_t *rows, size_t count)
{
    xm_own_expression best = {XM_NONE, 0, NAN, NAN};
    for (size_t i = 0; i < count && samples > 2; i++) {
        double r = pearson(activity, expression + rows[i] * samples, samples);
        if (!isfinite(r))
            continue;
        if (best.candidates++ == 0 || fabs(r) > fabs(best.r)) {
            best.row = rows[i];
            best.r = fmax(-1, fmin(1, r));
        }
    }
    if (best.candidates > 0) {
        double freedom = (double)samples - 2;
        best.log_p = xm_t_log_p(best.r * sqrt(freedom / (1 - best.r * best.r)), freedom);
    }
    return best;
}

const char *xm_own_expression_role(xm_own_expression own)
{
    if (!(exp(own.log_p) * (double)own.candidates < ROLE_LEVEL))
        return "unclear";
    return own.r > 0 ? "activator" : "repressor";
}

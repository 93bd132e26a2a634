#include "model/rank/averages.h"

#include <math.h>

enum { MAX_ROOT_STEPS = 60, MAX_GRID_POINTS = 200 };

#define GRID_FACTOR 1.5

static xm_estimate average_at(const xm_estimate *estimates, size_t count, double spread)
{
    double sum = 0;
    double weights = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = 1 / (estimates[i].variance + spread);
        sum += weight * estimates[i].value;
        weights += weight;
    }
    return (xm_estimate){sum / weights, 1 / weights};
}

xm_estimate xm_average_weighted(const xm_estimate *estimates, size_t count)
{
    if (!isnan(estimates->variance))
        return average_at(estimates, count, 0);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += estimates[i].value;
    return (xm_estimate){sum / (double)count, NAN};
}

static double deviance(const xm_estimate *estimates, size_t count, double spread)
{
    double mean = average_at(estimates, count, spread).value;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double variance = estimates[i].variance + spread;
        double residual = estimates[i].value - mean;
        sum += log(variance) + residual * residual / variance;
    }
    return sum;
}

/* Fisher's scoring step: it has the sign of the likelihood's slope, and is nearly linear. */
static double step_at(const xm_estimate *estimates, size_t count, double spread)
{
    double mean = average_at(estimates, count, spread).value;
    double slope = 0;
    double information = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = 1 / (estimates[i].variance + spread);
        double pull = weight * (estimates[i].value - mean);
        slope += pull * pull - weight;
        information += weight * weight;
    }
    return slope / information;
}

typedef struct {
    double spread, step;
} point;

/* The Illinois variant of false position. */
static double root_between(const xm_estimate *estimates, size_t count, point kept, point last)
{
    double tolerance = 1e-12 * last.spread;
    for (int i = 0; i < MAX_ROOT_STEPS && fabs(last.step) > tolerance; i++) {
        point next;
        next.spread = (kept.spread * last.step - last.spread * kept.step) / (last.step - kept.step);
        next.step = step_at(estimates, count, next.spread);
        if ((next.step > 0) != (last.step > 0))
            kept = last;
        else
            kept.step /= 2;
        last = next;
    }
    return last.spread;
}

/* Unequal errors can give the likelihood several maxima, so all spreads up to the squared range
 * are scanned. */
xm_estimate xm_average_with_spread(const xm_estimate *estimates, size_t count)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    double least_variance = INFINITY;
    for (size_t i = 0; i < count; i++) {
        lowest = fmin(lowest, estimates[i].value);
        highest = fmax(highest, estimates[i].value);
        least_variance = fmin(least_variance, estimates[i].variance);
    }
    double limit = (highest - lowest) * (highest - lowest) - least_variance;
    double best = 0;
    point low = {0, step_at(estimates, count, 0)};
    for (int i = 0; i < MAX_GRID_POINTS && low.spread < limit; i++) {
        point high = {(low.spread + least_variance) * GRID_FACTOR - least_variance, 0};
        high.step = step_at(estimates, count, high.spread);
        if (low.step > 0 && high.step <= 0) {
            double peak = root_between(estimates, count, low, high);
            if (deviance(estimates, count, peak) < deviance(estimates, count, best))
                best = peak;
        }
        low = high;
    }
    return average_at(estimates, count, best);
}

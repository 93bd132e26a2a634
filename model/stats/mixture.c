#include "model/stats/mixture.h"

#include <math.h>

#include "libcommon/base/memory.h"

enum { BINS = 2048, MAX_STEPS = 5000 };

static const double TOLERANCE = 1e-9;
/* Keeps a component from collapsing onto one repeated value. */
static const double SMALLEST_VARIANCE = 1.0 / BINS / BINS;

/* Of values scaled to [0, 1]. */
typedef struct {
    double count, sum, squares;
} moments;

static void add_moments(moments *total, const moments *part, double share)
{
    total->count += share * part->count;
    total->sum += share * part->sum;
    total->squares += share * part->squares;
}

/* Fills `bin` with the bins that are not empty, and returns their number. */
static size_t make_bins(const double *values, size_t count, double low, double range, moments *bin)
{
    double scale = 1 / range;
    for (size_t i = 0; i < count; i++) {
        double x = (values[i] - low) * scale;
        if (isfinite(x))
            add_moments(&bin[(int)(x * (BINS - 1))], &(moments){1, x, x * x}, 1);
    }
    size_t filled = 0;
    for (size_t i = 0; i < BINS; i++) {
        if (bin[i].count > 0)
            bin[filled++] = bin[i];
    }
    return filled;
}

static xm_mixture maximise(const moments *part)
{
    xm_mixture mixture;
    for (size_t k = 0; k < 2; k++) {
        double mean = part[k].sum / part[k].count;
        mixture.weight[k] = part[k].count / (part[0].count + part[1].count);
        mixture.mean[k] = mean;
        mixture.variance[k] =
            fmax(part[k].squares / part[k].count - mean * mean, SMALLEST_VARIANCE);
    }
    return mixture;
}

static xm_mixture split_at_mean(const moments *bin, size_t bins)
{
    moments all = {0};
    for (size_t i = 0; i < bins; i++)
        add_moments(&all, &bin[i], 1);
    moments part[2] = {{0}};
    for (size_t i = 0; i < bins; i++)
        add_moments(&part[bin[i].sum / bin[i].count > all.sum / all.count], &bin[i], 1);
    return maximise(part);
}

/* The log odds of the upper component are a d^2 + b d + c, at the distance d from the lower mean.
 */
typedef struct {
    double a, b, c;
} log_odds;

static log_odds log_odds_of(const xm_mixture *mixture)
{
    const double *variance = mixture->variance;
    double gap = mixture->mean[1] - mixture->mean[0];
    return (log_odds){0.5 / variance[0] - 0.5 / variance[1], gap / variance[1],
                      log(mixture->weight[1] / mixture->weight[0]) +
                          0.5 * (log(variance[0] / variance[1]) - gap * gap / variance[1])};
}

static double posterior_at(log_odds odds, double distance)
{
    return 1 / (1 + exp(-((odds.a * distance + odds.b) * distance + odds.c)));
}

/* Returns how far the parameters moved; 0 when a component would vanish. */
static double step(xm_mixture *mixture, const moments *bin, size_t bins)
{
    log_odds odds = log_odds_of(mixture);
    moments part[2] = {{0}};
    for (size_t i = 0; i < bins; i++) {
        double upper = posterior_at(odds, bin[i].sum / bin[i].count - mixture->mean[0]);
        add_moments(&part[0], &bin[i], 1 - upper);
        add_moments(&part[1], &bin[i], upper);
    }
    if (fmin(part[0].count, part[1].count) < TOLERANCE)
        return 0;
    xm_mixture next = maximise(part);
    double moved = 0;
    for (size_t k = 0; k < 2; k++)
        moved += fabs(next.weight[k] - mixture->weight[k]) + fabs(next.mean[k] - mixture->mean[k]) +
                 fabs(next.variance[k] - mixture->variance[k]);
    *mixture = next;
    return moved;
}

bool xm_mixture_fit(const double *values, size_t count, xm_mixture *mixture)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            low = XM_MIN(low, values[i]);
            high = XM_MAX(high, values[i]);
        }
    }
    double range = high - low;
    if (!isnormal(range))
        return false;
    moments *bin = xm_alloc(BINS, sizeof *bin);
    size_t bins = make_bins(values, count, low, range, bin);
    xm_mixture fit = split_at_mean(bin, bins);
    for (size_t steps = 0; steps < MAX_STEPS; steps++) {
        if (step(&fit, bin, bins) < TOLERANCE)
            break;
    }
    free(bin);
    for (size_t k = 0; k < 2; k++) {
        size_t from = fit.mean[0] <= fit.mean[1] ? k : 1 - k;
        mixture->weight[k] = fit.weight[from];
        mixture->mean[k] = low + range * fit.mean[from];
        mixture->variance[k] = range * range * fit.variance[from];
    }
    return true;
}

double xm_mixture_threshold(const xm_mixture *mixture, double probability)
{
    log_odds odds = log_odds_of(mixture);
    double c = odds.c - log(probability / (1 - probability));
    double discriminant = odds.b * odds.b - 4 * odds.a * c;
    if (discriminant <= 0)
        return c > 0 ? -INFINITY : INFINITY;
    return mixture->mean[0] - 2 * c / (odds.b + sqrt(discriminant));
}

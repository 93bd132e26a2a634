#include "model/stats/select.h"

#include <math.h>
#include <string.h>

#include "libcommon/base/memory.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#include <htslib/ksort.h>
KSORT_INIT_STATIC_GENERIC(double) /* NOLINT: htslib's code */
#pragma GCC diagnostic pop

enum { LARGEST_SAMPLE = 1024, SAMPLE_EVERY = 32, FEWEST_TO_SAMPLE = 2048 };

static xm_ranked select_in_place(double *values, size_t count, size_t rank)
{
    xm_ranked found = {.value = ks_ksmall(double, count, values, rank)};
    for (size_t i = 0; i < count; i++) {
        found.below += values[i] < found.value;
        found.equal += values[i] == found.value;
    }
    return found;
}

/* Floyd and Rivest (1975): a sample brackets the rank, and one pass without branches collects the
 * few values inside the bracket. False in the rare case that the bracket misses. */
static bool select_in_bracket(const double *values, size_t count, size_t rank, double *scratch,
                              xm_ranked *found)
{
    size_t size = XM_MIN(count / SAMPLE_EVERY, LARGEST_SAMPLE);
    for (size_t i = 0; i < size; i++)
        scratch[i] = values[i * (count / size)];
    size_t centre = rank * size / count;
    size_t margin = (size_t)(1.5 * sqrt((double)size));
    double low = centre < margin ? -INFINITY : ks_ksmall(double, size, scratch, centre - margin);
    double high =
        centre + margin >= size ? INFINITY : ks_ksmall(double, size, scratch, centre + margin);

    size_t below = 0;
    size_t inside = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        scratch[inside] = value;
        below += value < low;
        inside += (size_t)(value <= high) - (value < low);
    }
    if (rank < below || rank >= below + inside)
        return false;
    *found =
        low == high ? (xm_ranked){low, 0, inside} : select_in_place(scratch, inside, rank - below);
    found->below += below;
    return true;
}

xm_ranked xm_select_rank(const double *values, size_t count, size_t rank, double *scratch)
{
    xm_ranked found;
    if (count >= FEWEST_TO_SAMPLE && select_in_bracket(values, count, rank, scratch, &found))
        return found;
    memcpy(scratch, values, count * sizeof *values);
    return select_in_place(scratch, count, rank);
}

double xm_select_quantile(const double *values, size_t count, double share, double *scratch)
{
    double position = (double)(count - 1) * share;
    size_t rank = (size_t)position;
    double beyond = position - (double)rank;
    xm_ranked lower = xm_select_rank(values, count, rank, scratch);
    if (beyond == 0 || rank + 1 < lower.below + lower.equal)
        return lower.value;
    double upper = xm_select_rank(values, count, rank + 1, scratch).value;
    return (1 - beyond) * lower.value + beyond * upper;
}

#include "model/stats/cpg.h"

#include <math.h>

#include "libcommon/base/cpu.h"
#include "model/stats/mixture.h"

enum { FEWEST_TO_FIT = 100, LOWER_CASE = 0x20 };

static const double USUAL_THRESHOLD = 0.5;
/* Ashman's D, above which two Gaussians are cleanly apart (Ashman et al. 1994). */
static const double DISTINCT_PEAKS = 2;
static const double SMALLEST_CLASS = 0.05;

typedef struct {
    size_t known, c, g, cpg;
} base_counts;

XM_VECTORISED(count_bases, (const char *bases, size_t length, base_counts *counts),
              (bases, length, counts))
{
    enum { STRIDE = 224 }; /* so that counts fit in bytes */
    for (size_t from = 0; from < length; from += STRIDE) {
        size_t to = length - from < STRIDE ? length : from + STRIDE;
        unsigned char at = 0, c = 0, g = 0, cpg = 0;
        for (size_t i = from; i < to; i++) {
            char base = (char)(bases[i] | LOWER_CASE);
            at = (unsigned char)(at + ((base == 'a') | (base == 't')));
            c = (unsigned char)(c + (base == 'c'));
            g = (unsigned char)(g + (base == 'g'));
        }
        for (size_t i = from; i < to - (to == length); i++)
            cpg = (unsigned char)(cpg + (((bases[i] | LOWER_CASE) == 'c') &
                                         ((bases[i + 1] | LOWER_CASE) == 'g')));
        counts->known += (size_t)(at + c + g);
        counts->c += c;
        counts->g += g;
        counts->cpg += cpg;
    }
}

double xm_cpg_ratio(const char *bases, size_t length)
{
    base_counts counts = {0};
    count_bases(bases, length, &counts);
    if (counts.c == 0 || counts.g == 0)
        return NAN;
    return (double)counts.cpg * (double)counts.known / ((double)counts.c * (double)counts.g);
}

double xm_cpg_threshold(const double *ratios, size_t count)
{
    xm_mixture fit;
    if (count < FEWEST_TO_FIT || !xm_mixture_fit(ratios, count, &fit))
        return USUAL_THRESHOLD;
    double apart = (fit.mean[1] - fit.mean[0]) * sqrt(2 / (fit.variance[0] + fit.variance[1]));
    if (apart < DISTINCT_PEAKS || fmin(fit.weight[0], fit.weight[1]) < SMALLEST_CLASS)
        return USUAL_THRESHOLD;
    return xm_mixture_threshold(&fit, 0.5);
}

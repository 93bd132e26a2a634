#include "libcommon/results/fit_strength.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/sort.h"

double xm_fit_strength(const xm_fit_table *fit, size_t signature)
{
    size_t samples = fit->sheet.samples.names.count;
    double sum = 0;
    for (size_t i = signature * samples; i < (signature + 1) * samples; i++) {
        double z = fit->se[i] == 0 ? 0 : fit->activity[i] / fit->se[i];
        sum += z * z;
    }
    return sqrt(sum / (double)samples);
}

size_t *xm_fit_strongest(const xm_fit_table *fit)
{
    size_t count = fit->signatures.names.count;
    double *key = xm_alloc(count, sizeof *key);
    for (size_t signature = 0; signature < count; signature++)
        key[signature] = -xm_fit_strength(fit, signature);
    size_t *order = xm_order(key, count);
    free(key);
    return order;
}

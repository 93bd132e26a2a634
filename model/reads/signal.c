#include "model/reads/signal.h"

#include <math.h>

void xm_log_with_uniform_prior(double *counts, const double *widths, size_t count, double fragments,
                               double genome_length)
{
    for (size_t i = 0; i < count; i++)
        counts[i] = log2(counts[i] + widths[i] * fragments / genome_length);
}

void xm_log_tpm(double *densities, size_t count, double pseudocount)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += densities[i];
    for (size_t i = 0; i < count; i++)
        densities[i] = log2(1e6 * densities[i] / total + pseudocount);
}

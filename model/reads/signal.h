/* From one sample's reads per promoter to ISMARA's log signals, in place. */
#ifndef XM_READS_SIGNAL_H
#define XM_READS_SIGNAL_H

#include <stddef.h>

/* log2(count + width * fragments / genome_length): each window gets the fragments that it would
 * hold if the library were spread evenly over the genome. */
void xm_log_with_uniform_prior(double *counts, const double *widths, size_t count, double fragments,
                               double genome_length);

/* log2(TPM + pseudocount), from fragments per base that are not all 0. */
void xm_log_tpm(double *densities, size_t count, double pseudocount);

#endif

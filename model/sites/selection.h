/* The price of choosing species after looking at them.
 *
 * A species takes part in a site only where it matches. That adds up one model for each subset of
 * the species, so in neutral sequence an aligned ratio averages not 1, but about the number of
 * subsets that can be told apart. Dividing by that mean makes it a likelihood ratio again. */
#ifndef XM_SELECTION_H
#define XM_SELECTION_H

#include "model/sites/conservation.h"

/* Sets mean[set] for each set of the tree's species that holds the reference. */
void xm_selection_means(const xm_motif *motif, const xm_background *background, double *mean);

#endif

/* RMA's background correction (Irizarry et al. 2003), as affy estimates it: an intensity
 * is normal noise plus an exponential signal, and becomes the signal's expected value. */
#ifndef XM_BACKGROUND_H
#define XM_BACKGROUND_H

#include <stdbool.h>
#include <stddef.h>

/* In place, on one array's finite intensities and on the calling thread. The results are positive.
 * False, with nothing changed, when the values are too few or too alike to fit. */
bool xm_background_correct(double *intensities, size_t count);

#endif

/* Probabilities, held as natural logs, to and from text. 1e-5000 stays 1e-5000. */
#ifndef XM_PROBABILITY_H
#define XM_PROBABILITY_H

#include "libcommon/base/buffer.h"

/* NaN is written as NA. */
void xm_buffer_probability(xm_buffer *buffer, double log_p);

/* The log of a probability that was written as `text`, and that parses to the double `value`. */
double xm_probability_log(const char *text, double value);

#endif

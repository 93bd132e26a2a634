/* The table of --compare. */
#ifndef FITACTIVITY_COMPARISON_H
#define FITACTIVITY_COMPARISON_H

#include "tools/fitactivity/options.h"

/* Compares each signature set, all together if there are several, and a shuffled control.
 * `set_end` holds the column after each set's last. */
XM_MUST_CHECK int write_comparison(const options *opt, const xm_fit_problem *problem,
                                   const size_t *set_end, const xm_names *samples, xm_error *err);

#endif

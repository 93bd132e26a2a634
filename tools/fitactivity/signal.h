/* The table to be fitted, from whichever input the options name. */
#ifndef FITACTIVITY_SIGNAL_H
#define FITACTIVITY_SIGNAL_H

#include "tools/fitactivity/options.h"

/* The table's columns are the sheet's samples, in the sheet's order. Without --samples, each column
 * is its own group. The caller frees both also on failure. */
XM_MUST_CHECK int read_signal(const options *opt, xm_table *table, xm_sheet *sheet, xm_error *err);

#endif

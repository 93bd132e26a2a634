/* Changes that another program has tested, as a table with one column per comparison.
 * On failure *out is untouched. */
#ifndef XM_CHANGES_H
#define XM_CHANGES_H

#include "libcommon/table/inputs.h"

/* Takes `column` (in any letter case) from each result table, and names it after the file. Of the
 * options, only the key and the rule for duplicates count. */
XM_MUST_CHECK int xm_results_read(const xm_input_options *opt, const xm_arguments *arguments,
                                  const char *column, xm_table *out, xm_error *err);

/* Fails when the columns of `table` are those of a result table, and not samples. */
XM_MUST_CHECK int xm_results_refuse(const xm_table *table, xm_error *err);

/* The column `change`: +1 for the genes in `up`, -1 for those in `down`, and 0 for the rest of
 * `background`. Either list may be NULL. */
XM_MUST_CHECK int xm_gene_lists_read(const char *up, const char *down, const char *background,
                                     xm_table *out, xm_error *err);

#endif

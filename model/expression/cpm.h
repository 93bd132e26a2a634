/* Counts per million, and the choice of rows with enough counts. Library sizes are positive. */
#ifndef XM_CPM_H
#define XM_CPM_H

#include <stdbool.h>

#include "model/expression/columns.h"

/* The arguments of edgeR's filterByExpr. */
typedef struct {
    double min_count, min_total_count, large_n, min_prop;
} xm_count_filter;

/* Fills `kept` with the rows that filterByExpr keeps, and returns how many they are. */
size_t xm_filter_counts(xm_signal counts, const double *library_size, size_t smallest_group,
                        const xm_count_filter *filter, size_t *kept);

/* In place: CPM, or with `logs` log2(CPM + pseudocount). */
void xm_counts_to_cpm(xm_signal counts, const double *library_size, bool logs, double pseudocount);

#endif

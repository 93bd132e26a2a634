/* Hierarchical clustering of the rows of a small matrix: Euclidean distance, average linkage. */
#ifndef XM_DENDROGRAM_H
#define XM_DENDROGRAM_H

#include <stddef.h>

/* Nodes below `rows` are the rows; node rows + i is merge i. */
typedef struct {
    size_t first, second;
    double height;
} xm_merge;

typedef struct {
    xm_merge *merge; /* rows - 1 of them, by rising height; `first` holds the earlier row */
    size_t *order;   /* the rows as the tree's leaves */
} xm_dendrogram;

/* Time is cubic in `rows`, which is at least 1. As in R's dist, columns that either row lacks (NaN)
 * are made up for by the others; rows that share none are farthest apart. */
xm_dendrogram xm_cluster_rows(const double *values, size_t rows, size_t columns);

void xm_dendrogram_free(xm_dendrogram *tree);

#endif

/* Z: the signatures, centred and perhaps scaled. It is never formed; products use the sparse X. */
#ifndef XM_DESIGN_H
#define XM_DESIGN_H

#include "model/linalg/product.h"

/* Z[i, j] = (X[i, j] - mean[j]) * weight[j]. A zeroed value may be freed. */
typedef struct {
    size_t rows, columns;
    const xm_sparse *column; /* borrowed */
    xm_sparse *row;
    double *mean;
    double *deviation; /* the population standard deviation s_j */
    double *weight;    /* 1 / s_j when scaled, else 1; always 0 for a constant column */
} xm_design;

/* The population standard deviation; 0 for a column that is constant but for rounding. */
double xm_column_deviation(const xm_sparse *column, size_t rows, double *mean);

xm_design xm_design_make(const xm_sparse *column, size_t columns, size_t rows, bool scaled);

static inline xm_range xm_design_all_rows(const xm_design *design)
{
    return (xm_range){0, design->rows};
}

/* out = Z[rows, ]' v, where `v` has a row for each of `rows` and `out` is columns x width. */
void xm_design_project(const xm_design *design, xm_range rows, const double *v, size_t width,
                       double *out);

/* out = Z[rows, ] b, where `b` is columns x width. */
void xm_design_predict(const xm_design *design, xm_range rows, const double *b, size_t width,
                       double *out);

/* Of the columns of Z: 1 when they are scaled. */
double xm_design_mean_variance(const xm_design *design);

/* With more columns than rows, systems are solved among the rows: the dual form. */
static inline bool xm_design_is_dual(const xm_design *design)
{
    return design->columns > design->rows;
}

static inline size_t xm_design_order(const xm_design *design)
{
    return xm_design_is_dual(design) ? design->rows : design->columns;
}

/* Z'Z, or Z Z' in the dual form. The caller frees it. */
double *xm_design_gram(const xm_design *design);

void xm_design_free(xm_design *design);

#endif

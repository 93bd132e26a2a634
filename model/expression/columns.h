/* Work on the columns of a row-major matrix, on all threads. */
#ifndef XM_COLUMNS_H
#define XM_COLUMNS_H

#include <stddef.h>

/* A view; it owns nothing. */
typedef struct {
    double *values; /* values[row * columns + column] */
    size_t rows, columns;
} xm_signal;

/* `values` is a contiguous copy of the column, which the task may change. */
typedef void xm_column_task(void *context, size_t column, double *values, size_t worker);

void xm_columns_visit(xm_signal signal, xm_column_task *task, void *context);

/* Each column's compensated sum, which the caller frees. */
double *xm_column_sums(xm_signal signal);

#endif

/* BLAS and LAPACK on row-major arrays. OpenBLAS runs on the calling thread only, because its own
 * threads would make the last digits depend on their number. Call it only through this module, or
 * after xm_blas_prepare(). */
#ifndef XM_BLAS_H
#define XM_BLAS_H

#include "libcommon/base/error.h"

void xm_blas_prepare(void);

/* As xm_memory_require(), for a job that also needs OpenBLAS's buffers. */
XM_MUST_CHECK int xm_blas_require(double bytes, const char *job, xm_error *err);

/* A matrix, or a block of a wider one. */
typedef struct {
    const double *at;
    size_t rows, columns;
    size_t stride;   /* between stored rows */
    bool transposed; /* `rows` and `columns` are those after transposing */
} xm_view;

static inline xm_view xm_view_of(const double *at, size_t rows, size_t columns)
{
    return (xm_view){at, rows, columns, columns, false};
}

static inline xm_view xm_transposed(xm_view view)
{
    return (xm_view){view.at, view.columns, view.rows, view.stride, !view.transposed};
}

/* out = scale * a * b + keep * out, where the rows of `out` are `stride` apart. */
void xm_multiply_add(double scale, xm_view a, xm_view b, double keep, double *out, size_t stride);

/* out = a * b, on all threads. */
void xm_multiply(xm_view a, xm_view b, double *out);

/* out = a * b in single precision, on all threads; `b` is `order` x `order`. */
void xm_multiply_floats(const float *a, size_t rows, const float *b, size_t order, float *out);

double xm_dot(const double *a, const double *b, size_t count);

/* `to` is `columns` x `rows`. */
void xm_transpose(const double *from, size_t rows, size_t columns, double *to);

/* Copies the lower triangle to the upper. */
void xm_mirror_lower(double *matrix, size_t order);

/* Replaces a symmetric matrix, of which the lower triangle is read, by its eigenvectors, one a row,
 * with rising `values`. */
XM_MUST_CHECK int xm_eigen(double *matrix, size_t order, double *values, xm_error *err);

#endif

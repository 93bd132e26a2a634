/* Symmetric positive definite matrices, of which only the lower triangle is read. Each function
 * returns false when the matrix is not positive definite. */
#ifndef XM_CHOLESKY_H
#define XM_CHOLESKY_H

#include <stdbool.h>
#include <stddef.h>

/* Replaces each of the `count` rows of `vectors` by matrix^-1 times it. Destroys the matrix. */
bool xm_spd_solve(double *matrix, size_t order, double *vectors, size_t count);
bool xm_spd_solve_floats(float *matrix, size_t order, float *vectors, size_t count);

/* Inverts in place, on all threads, and fills both triangles. */
bool xm_spd_invert(double *matrix, size_t order);

#endif

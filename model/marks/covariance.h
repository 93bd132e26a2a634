/* The covariance of marks, with each pair of row and sample as an observation. */
#ifndef XM_MARK_COVARIANCE_H
#define XM_MARK_COVARIANCE_H

#include <stdbool.h>
#include <stddef.h>

/* Borrowed arrays. */
typedef struct {
    size_t marks, rows, samples;
    const double **line; /* rows x marks: where each row's `samples` values lie */
    bool centre_rows;    /* the samples are centred in any case */
} xm_mark_signals;

/* Fills the lower triangle of `covariance`, marks x marks. Leaves out the rows that have a missing
 * value in any mark, and returns the number of the others. A constant mark gets exactly 0. */
size_t xm_mark_covariance(const xm_mark_signals *signals, double *covariance);

#endif

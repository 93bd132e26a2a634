/* Elapsed time. */
#ifndef XM_CLOCK_H
#define XM_CLOCK_H

/* Seconds since some fixed moment; never goes back. */
double xm_seconds(void);

#endif

/* The files to read, and the names of their columns. */
#ifndef BAM2PROMSIG_SAMPLES_H
#define BAM2PROMSIG_SAMPLES_H

#include "tools/bam2promsig/options.h"

/* A zeroed value is empty. */
typedef struct {
    xm_names names;
    char **path; /* per name */
} sample_list;

/* Free `samples` also when this fails. */
XM_MUST_CHECK int samples_list(const options *opt, sample_list *samples, xm_error *err);

void samples_free(sample_list *samples);

#endif

/* The ways to count a file's reads. */
#ifndef BAM2PROMSIG_ASSAYS_H
#define BAM2PROMSIG_ASSAYS_H

#include "tools/bam2promsig/pass.h"
#include "tools/bam2promsig/samples.h"

/* Both fill `column`, which starts as a zero for each promoter. The first is for cage and chip. */
XM_MUST_CHECK int count_in_windows(file_pass *pass, double *column, xm_error *err);
XM_MUST_CHECK int count_in_transcripts(file_pass *pass, double *column, xm_error *err);

/* Writes the samples' pooled CAGE tag starts. */
XM_MUST_CHECK int write_tag_starts(const options *opt, const sample_list *samples, xm_error *err);

#endif

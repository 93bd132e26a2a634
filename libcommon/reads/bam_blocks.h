/* The records of a BAM file, inflated and visited on all threads. htslib's own threads only
 * inflate, and then copy every record to a single reader. */
#ifndef XM_BAM_BLOCKS_H
#define XM_BAM_BLOCKS_H

#include <htslib/bgzf.h>
#include <htslib/sam.h>

#include "libcommon/base/error.h"

/* `worker` is below xm_threads(). */
typedef struct {
    /* Side by side. `record` lives only during the call, and its CIGAR may be unaligned. */
    int (*visit)(void *context, const bam1_t *record, size_t worker, xm_error *err);
    /* After each batch of records, one at a time and in file order. */
    void (*merge)(void *context, size_t worker);
    void *context;
} xm_bam_steps;

/* Reads the rest of `in`, which is BGZF, has no threads and stands after the header. A file without
 * its end marker is an error. */
XM_MUST_CHECK int xm_bam_blocks(BGZF *in, const char *file, const xm_bam_steps *steps,
                                xm_error *err);

/* The errors of any binary file of alignments. Both return -1. */
int xm_alignments_fail_cut(const char *file, xm_error *err);
int xm_alignments_fail_damaged(const char *file, xm_error *err);

#endif

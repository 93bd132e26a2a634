/* What motif2sig writes besides the matrix. */
#ifndef XM_MOTIF2SIG_DETAILS_H
#define XM_MOTIF2SIG_DETAILS_H

#include "model/sites/sites.h"
#include "tools/motif2sig/rows.h"

typedef struct {
    const xm_motifs *motifs;
    const row_set *rows;
    const xm_site_results *results;
} findings;

/* BED: chromosome, start, end, motif, posterior, strand, promoter. A sequence whose place in the
 * genome is not known is its own chromosome. */
XM_MUST_CHECK int write_sites(const char *path, const findings *found, xm_error *err);

/* A table: motif, class, offset, prior. */
XM_MUST_CHECK int write_priors(const char *path, const findings *found, xm_error *err);

#endif

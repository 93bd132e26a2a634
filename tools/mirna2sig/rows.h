/* The matrix's rows, and the TargetScan transcripts that each one averages. */
#ifndef MIRNA2SIG_ROWS_H
#define MIRNA2SIG_ROWS_H

#include "model/mirna/targeting.h"

enum { BY_TRANSCRIPT, BY_GENE, BY_SYMBOL, BY_AUTO };
extern const char *const identifier_kinds[];

typedef struct {
    const char *promoters, *transcripts; /* with neither, the rows are the identifiers */
    int by;
} row_options;

/* A zeroed value is empty. */
typedef struct {
    xm_labels labels;
    xm_pairs links; /* of transcript and row; may repeat */
} row_set;

/* Free `rows` also when this fails. */
XM_MUST_CHECK int rows_make(const row_options *opt, const xm_targetscan *sites, row_set *rows,
                            xm_error *err);

void rows_free(row_set *rows);

#endif

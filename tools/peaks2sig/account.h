/* What was read, kept and dropped, over all files. */
#ifndef PEAKS2SIG_ACCOUNT_H
#define PEAKS2SIG_ACCOUNT_H

#include "tools/peaks2sig/scan.h"

/* A zeroed value is empty. The lists hold paths. */
typedef struct {
    peak_tally tally;
    xm_names layouts;
    xm_names file_names; /* of the signatures that are named after their file */
    xm_names empty, unplaced, by_chance;
} run_account;

/* Fails when two files would give their signatures one name. */
XM_MUST_CHECK int account_add_file(run_account *account, const char *path,
                                   const file_report *report, xm_error *err);

/* Prints the account, and fails when the peaks cannot give a sound matrix. */
XM_MUST_CHECK int account_close(const run_account *account, const scan_plan *plan,
                                const collection *signatures, bool skip_empty, xm_error *err);

void account_free(run_account *account);

#endif

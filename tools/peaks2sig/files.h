/* Sharing a run's peak files among the threads. */
#ifndef PEAKS2SIG_FILES_H
#define PEAKS2SIG_FILES_H

#include "tools/peaks2sig/account.h"

/* Small files are read side by side; large ones and pipes one at a time, each on all threads. */
XM_MUST_CHECK int scan_all_files(const scan_plan *plan, collection *into, run_account *account,
                                 xm_error *err);

#endif

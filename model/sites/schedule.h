/* Which sequences EM reads at each step, when it fits a panel's priors. */
#ifndef XM_SCHEDULE_H
#define XM_SCHEDULE_H

#include "model/sites/passes.h"

/* The panel holds motifs or the unknown element, not both. The sequences are in random order. */
void xm_priors_fit(xm_panel *panel, xm_sequence_picks all);

#endif

/* The posteriors of a panel's sites in one sequence. */
#ifndef XM_POSTERIORS_H
#define XM_POSTERIORS_H

#include "model/sites/panel.h"

/* One thread's results for one sequence, and room to work. Posteriors are indexed by start, and
 * summed over both strands. */
typedef struct {
    xm_lanes **posterior; /* per group */
    xm_lanes *unknown;    /* in lane 0, for a panel without motifs */
    uint8_t *present;
    xm_half *(*weight)[2]; /* per group */
    xm_half *unknown_weight[2];
    double **kind; /* in competition, per kind of motif, and then for the unknown element */
    double *kind_weight;
    xm_lanes *sum;
    double *unknown_ratio;
    xm_scan_room scan;
    void *vectors;
} xm_posteriors;

xm_posteriors xm_posteriors_make(const xm_panel *panel, size_t longest);
void xm_posteriors_compute(xm_posteriors *posteriors, const xm_panel *panel,
                           const xm_alignment *sequence);
/* A short cut to the sums of a lone group's posteriors. False where it does not apply. */
bool xm_posteriors_sum_quickly(xm_posteriors *room, const xm_panel *panel,
                               const xm_alignment *sequence, double sum[XM_LANES]);

void xm_posteriors_free(xm_posteriors *posteriors);

#endif

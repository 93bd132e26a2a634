/* Passes of a panel over sequences, on all threads. */
#ifndef XM_PASSES_H
#define XM_PASSES_H

#include "model/sites/panel.h"

/* The sequences at `row[0..count)`. */
typedef struct {
    const xm_alignment *sequence;
    const size_t *row;
    size_t count;
} xm_sequence_picks;

typedef struct {
    uint32_t row, start;
    float posterior;
    bool minus;
} xm_site;

typedef struct {
    xm_site *site;
    size_t count, capacity;
} xm_site_list;

/* What is found of one motif. */
typedef struct {
    double *count; /* per row, the summed posterior */
    xm_site_list sites;
} xm_motif_finds;

/* Adds to the tallies of the panel's motifs, or of its lone unknown element. A panel of one species
 * sees only the references. */
void xm_pass_tally(xm_panel *panel, xm_sequence_picks picks);

/* Sets the counts of the panel's motifs in `finds`, and adds their sites from `least_posterior` up.
 */
void xm_pass_count(const xm_panel *panel, xm_sequence_picks picks, double least_posterior,
                   xm_motif_finds *finds);

#endif

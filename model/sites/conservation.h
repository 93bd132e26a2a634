/* Likelihood ratios of aligned windows against the background, for a motif and for the unknown
 * functional element (UFE). The ratio of each distinct column is computed when it is first met, and
 * kept. Any number of threads may share these tables. */
#ifndef XM_CONSERVATION_H
#define XM_CONSERVATION_H

#include "model/sites/phylogeny.h"

/* What does not depend on the motif. */
typedef struct {
    const xm_phylogeny *tree;
    double frequency[XM_BASES];
    size_t
        first[(1 << XM_MAX_SPECIES) + 1]; /* per set of species, the number of its first column */
    size_t columns;
    _Atomic double *unknown; /* per column, the UFE's ratio, or 0 */
} xm_background;

xm_background xm_background_make(const xm_phylogeny *tree, const double frequency[XM_BASES]);
void xm_background_free(xm_background *background);

/* The UFE's ratio for each window of `length`, over the species that are `present` in it. */
void xm_unknown_ratios(const xm_background *background, const xm_alignment *alignment,
                       const uint8_t *present, size_t length, double *ratio);

/* A zeroed value may be freed. */
typedef struct {
    const xm_background *background;
    size_t length;
    xm_weight_sets sets;  /* the motif's positions, then the background */
    _Atomic float *ratio; /* columns x positions, or 0 */
} xm_conserved_motif;

xm_conserved_motif xm_conserved_motif_make(const xm_motif *motif, const xm_background *background);
void xm_conserved_motif_free(xm_conserved_motif *motif);

/* A window on a strand for one of several motifs, with the species that take part. They must fill
 * it. */
typedef struct {
    uint32_t start;
    uint8_t motif;
    uint8_t species;
    bool minus;
} xm_aligned_window;

void xm_conserved_ratios(const xm_conserved_motif *motifs, const xm_alignment *alignment,
                         const xm_aligned_window *windows, size_t count, double *ratio);

#endif

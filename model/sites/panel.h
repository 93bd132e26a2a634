/* Motifs that are scanned together, with their priors. Either one scanner's motifs, each on its
 * own, or all motifs in competition. */
#ifndef XM_PANEL_H
#define XM_PANEL_H

#include "model/sites/priors.h"
#include "model/sites/scanner.h"

typedef struct {
    xm_lanes factor[XM_BINS];
    xm_scanner scanner;
    size_t motif[XM_LANES]; /* the lanes' places in the caller's list */
    xm_element *element[XM_LANES];
    size_t kind; /* in competition, the number of its length */
} xm_motif_group;

typedef struct {
    xm_half unknown_factor[2];
    const xm_background *background;
    bool compete;
    size_t bin_width;
    size_t unknown_length; /* 0 for no unknown element */
    xm_motif_group *group;
    size_t groups, kinds;
    xm_contest *contest; /* per lane, or one for all; its unknown element comes last */
    size_t contests;
    xm_element *elements;
    double largest_weight;
} xm_panel;

typedef struct {
    bool compete;
    bool discounts;          /* corrects for the choice of species; see selection.h */
    double background_prior; /* NaN gives each motif a prior near 1e-4 */
    double unknown_weight;   /* against 1 for a motif; 0 for no unknown element */
    size_t unknown_length;   /* 0 for the motifs' mean length */
} xm_panel_options;

/* How many of the first `count` picks fit into one scanner. */
size_t xm_panel_group_size(const xm_motif *motifs, const size_t *picks, size_t count);

/* Takes the motifs at `picks`, which are sorted by length, and are one group unless they compete.
 * With none, the unknown element has the sequence to itself. */
xm_panel *xm_panel_make(const xm_motif *motifs, const size_t *picks, size_t count,
                        const xm_background *background, size_t bin_width,
                        xm_panel_options options);

/* Re-estimates the priors from the elements' tallies. Returns the largest change of a log. */
double xm_panel_update(xm_panel *panel);

/* Takes the motifs' priors from a panel of the same motifs without an unknown element. */
void xm_panel_adopt(xm_panel *panel, const xm_panel *from, double unknown_density);

void xm_panel_free(xm_panel *panel);

#endif

/* Likelihood ratios of up to XM_LANES motifs of one length, in every window of a sequence. */
#ifndef XM_SCANNER_H
#define XM_SCANNER_H

#include "model/sites/conservation.h"
#include "model/sites/lanes.h"

typedef struct {
    xm_lanes plus, minus;
} xm_strands;

typedef struct {
    size_t length, motifs;
    double largest;    /* no ratio of a single sequence is above it */
    xm_strands *table; /* per three positions of the motifs, the ratios of every three letters */
    xm_conserved_motif conserved[XM_LANES]; /* with several species */
    xm_lanes *discount; /* on a window's ratio, per set of species that is present */
} xm_scanner;

/* The background is borrowed. `discounts` corrects aligned ratios as in selection.h. */
void xm_scanner_start(xm_scanner *scanner, const xm_motif *const *motif, size_t motifs,
                      const xm_background *background, bool discounts);
void xm_scanner_free(xm_scanner *scanner);

/* Room for one thread to scan sequences of up to some length. */
typedef struct {
    uint16_t *words;
    void *kept;
    xm_strands *reference;
    xm_lanes *forward;
} xm_scan_room;

xm_scan_room xm_scan_room_make(size_t longest);
void xm_scan_room_free(xm_scan_room *room);

/* Windows are numbered by their start, and fall into runs that share a factor. */
typedef struct {
    size_t runs;
    const size_t *border; /* run r is [border[r], border[r + 1]); together they hold all windows */
    const xm_lanes *factor; /* per run */
} xm_window_runs;

/* Sets `weight` to the factor times the reference's ratio, summed over both strands. */
void xm_scan(const xm_scanner *scanner, const xm_alignment *sequence, xm_window_runs runs,
             xm_scan_room *room, xm_lanes *weight);

/* What the chain would make of those weights, in single precision and without rescaling, which is
 * several times faster: the posteriors, or only their sum. Both are right to about 1e-6 up to
 * XM_QUICK_BASES, and false when the sequence has too many sites for the range of a float. */
#define XM_QUICK_BASES 10000
bool xm_scan_posteriors(const xm_scanner *scanner, const xm_alignment *sequence,
                        xm_window_runs runs, xm_scan_room *room, xm_lanes *posterior);
bool xm_scan_expected_sites(const xm_scanner *scanner, const xm_alignment *sequence,
                            xm_window_runs runs, xm_scan_room *room, double sites[XM_LANES]);

/* As xm_scan(), over the reference and those `present` species that match the motif on their own.
 * `weight` is in two halves. */
void xm_scan_aligned(const xm_scanner *scanner, const xm_alignment *alignment,
                     const uint8_t *present, xm_window_runs runs, xm_scan_room *room,
                     xm_half *const weight[2]);

/* The plus strand's share of one weight. `present` is that of its window. */
double xm_scan_plus_share(const xm_scanner *scanner, const xm_alignment *alignment, uint8_t present,
                          size_t start, size_t lane);

#endif

/* The priors of elements that compete for a sequence, and their re-estimation. */
#ifndef XM_PRIORS_H
#define XM_PRIORS_H

#include <stdbool.h>
#include <stddef.h>

/* Positions are binned by their distance from the middle of the sequence, which is bin XM_BINS / 2.
 * The outer bins take all that lies beyond. */
enum { XM_BINS = 41 };

/* Sets border[0..XM_BINS] so that the windows starting in [border[b], border[b + 1]) have their
 * middle in bin b. The bins of a reversed sequence are the mirror image. */
void xm_bin_borders(size_t bases, size_t length, size_t bin_width, size_t *border);

/* What a pass over the sequences found in one bin. */
typedef struct {
    double windows; /* where a site could lie */
    double sites;   /* the summed posterior */
    double squares; /* of each sequence's summed posterior */
} xm_bin_tally;

/* A motif, or the unknown functional element. */
typedef struct {
    size_t length;
    bool unknown;            /* it has one strand, and the same prior everywhere */
    double density;          /* expected sites per window */
    double profile[XM_BINS]; /* factors on the density; their mean is 1 */
    xm_bin_tally tally[XM_BINS];
} xm_element;

/* Elements whose sites exclude each other. */
typedef struct {
    xm_element *element;
    size_t count;
} xm_contest;

/* MotEvo's start: the background has its prior, and the rest is shared with weight 1 for a motif.
 */
void xm_contest_start(xm_contest contest, double background_prior, double unknown_weight);

/* A site's weight is its ratio on one strand times the result, times its bin's profile. */
void xm_contest_factors(xm_contest contest, double *factor);

/* Moves the priors towards the tallies, and clears those. Returns the largest change of a log. */
double xm_contest_update(xm_contest contest);

/* Gives the motifs the priors that they have in `from`, which has no unknown element. */
void xm_contest_adopt(xm_contest contest, xm_contest from, double unknown_density);

#endif

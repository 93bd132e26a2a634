/* Simulated alignments of one locus in one sample. */
#ifndef XM_SIM_READS_H
#define XM_SIM_READS_H

#include "model/simulate/layout.h"

enum { XM_SIM_READ_LENGTH = 50 };

typedef enum {
    XM_SIM_CAGE, /* read 1 starts in the promoter, on its strand */
    XM_SIM_CHIP, /* the fragment lies within 500 bp of the promoter, on either strand */
    XM_SIM_RNA   /* the fragment is part of the transcript; read 1 is antisense, as with dUTP */
} xm_sim_assay;

/* A read is shorter than any exon, so it skips at most one intron. */
typedef struct {
    int64_t start, end;
    int64_t before_intron, intron; /* in bases; `intron` is 0 for an unspliced read */
} xm_sim_read;

typedef struct {
    xm_sim_read left, right; /* on the plus and the minus strand */
    bool left_is_first;
} xm_sim_fragment;

/* A fragment that comes from `promoter`; or with XM_NONE one from the locus's margin, which no
 * assay assigns to a promoter. */
xm_sim_fragment xm_sim_fragment_draw(const xm_sim_layout *layout, const xm_sim_locus *locus,
                                     size_t promoter, xm_sim_assay assay, xm_random *random);

#endif

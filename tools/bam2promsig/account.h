/* Which reads count, and what became of each. */
#ifndef BAM2PROMSIG_ACCOUNT_H
#define BAM2PROMSIG_ACCOUNT_H

#include "tools/bam2promsig/options.h"

typedef enum {
    COUNTED,
    ELSEWHERE,
    OTHER_STRAND,
    OTHER_CHROMOSOME,
    OTHER_MATE,
    FURTHER_ALIGNMENT,
    UNMAPPED,
    FAILED_CHECKS,
    MULTIMAPPER,
    LOW_QUALITY,
    DUPLICATE,
    CLIPPED,
    FATES
} fate;

typedef struct {
    double reads[FATES];
    double fragments;      /* the weight of all that pass the filters */
    double clipped, moved; /* CAGE 5' ends among those */
} account;

/* True for a supplementary alignment, and a secondary one that gets no share of its read. */
static inline bool is_further_alignment(const options *opt, const xm_read *read)
{
    return (read->flags & BAM_FSUPPLEMENTARY) ||
           ((read->flags & BAM_FSECONDARY) &&
            (opt->multimappers != MULTIMAPPERS_SPLIT || read->places < 2));
}

/* Read 1 stands for its pair. If it is unmapped, read 2 does, except in CAGE. */
static inline bool stands_for_fragment(const options *opt, const xm_read *read)
{
    bool second = xm_read_is_second(read);
    if (opt->assay == ASSAY_CAGE)
        return !second;
    bool mapped = !(read->flags & BAM_FUNMAP);
    return mapped == xm_read_has_mapped_mate(read) ? !second : mapped;
}

/* COUNTED, or the first filter that the read fails. */
static inline fate filter_read(const options *opt, const xm_read *read)
{
    if (read->flags & BAM_FUNMAP)
        return UNMAPPED;
    if (read->flags & BAM_FQCFAIL)
        return FAILED_CHECKS;
    if (read->places > 1 && opt->multimappers == MULTIMAPPERS_DROP)
        return MULTIMAPPER;
    if (read->quality < opt->min_mapq)
        return LOW_QUALITY;
    if ((read->flags & BAM_FDUP) && opt->duplicates == DUPLICATES_DROP)
        return DUPLICATE;
    return read->clipped > opt->max_clip ? CLIPPED : COUNTED;
}

static inline double weight_of(const options *opt, const xm_read *read)
{
    return opt->multimappers == MULTIMAPPERS_SPLIT ? read->count / read->places : read->count;
}

/* Adds `part` to `whole`, and empties it. */
void account_move(account *part, account *whole);

/* Appends "1000 reads: 900 counted (90.0%); 60 unmapped; ...". */
void account_describe(const options *opt, const account *reads, xm_buffer *text);

#endif

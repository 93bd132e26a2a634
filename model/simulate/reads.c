#include "model/simulate/reads.h"

#include "libcommon/base/memory.h"
#include "libcommon/base/names.h"

enum { SHORTEST_FRAGMENT = 120, LONGEST_FRAGMENT = 280, CHIP_REACH = 300, BACKGROUND_REACH = 600 };

/* The read at `offset` of the exons laid end to end. */
static xm_sim_read splice(const xm_interval *exon, int64_t offset)
{
    for (; offset >= exon->end - exon->start; exon++)
        offset -= exon->end - exon->start;
    xm_sim_read read = {.start = exon->start + offset, .before_intron = XM_SIM_READ_LENGTH};
    if (read.start + XM_SIM_READ_LENGTH > exon->end) {
        read.before_intron = exon->end - read.start;
        read.intron = exon[1].start - exon->end;
    }
    read.end = read.start + XM_SIM_READ_LENGTH + read.intron;
    return read;
}

static xm_sim_fragment cut(const xm_interval *exon, int64_t offset, int64_t length,
                           bool left_is_first)
{
    return (xm_sim_fragment){splice(exon, offset),
                             splice(exon, offset + length - XM_SIM_READ_LENGTH), left_is_first};
}

static xm_sim_fragment cut_transcript(const xm_sim_layout *layout, const xm_sim_locus *locus,
                                      size_t promoter, int64_t length, xm_random *random)
{
    xm_interval exon[XM_SIM_EXONS];
    xm_sim_exons(layout, locus, promoter, exon);
    int64_t bases = 0;
    for (size_t i = 0; i < XM_SIM_EXONS; i++)
        bases += exon[i].end - exon[i].start;
    return cut(exon, xm_sim_between(random, 0, bases - length + 1), length,
               locus->span.strand == '-');
}

xm_sim_fragment xm_sim_fragment_draw(const xm_sim_layout *layout, const xm_sim_locus *locus,
                                     size_t promoter, xm_sim_assay assay, xm_random *random)
{
    const xm_interval *span = &locus->span;
    int64_t length = xm_sim_between(random, SHORTEST_FRAGMENT, LONGEST_FRAGMENT);
    bool either = xm_random_bits(random) & 1;
    if (promoter == XM_NONE)
        return cut(span, xm_sim_between(random, 0, BACKGROUND_REACH), length, either);
    if (assay == XM_SIM_RNA)
        return cut_transcript(layout, locus, promoter, length, random);

    xm_interval at = layout->promoter[promoter];
    int64_t base = xm_sim_between(random, at.start, at.end) - span->start;
    if (assay == XM_SIM_CHIP) {
        int64_t middle = base + xm_sim_between(random, -CHIP_REACH, CHIP_REACH);
        return cut(span, middle - length / 2, length, either);
    }
    return cut(span, at.strand == '+' ? base : base + 1 - length, length, at.strand == '+');
}

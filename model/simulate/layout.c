#include "model/simulate/layout.h"

#include "libcommon/base/memory.h"

enum {
    FIRST_EXON = 200,
    MIDDLE_EXON = 150,
    INTRON = 300,
    LAST_EXON = 300,
    GENE_BODY = FIRST_EXON + INTRON + MIDDLE_EXON + INTRON + LAST_EXON,
    MAX_CHROMOSOME_PROMOTERS = 50000
};

static size_t draw_locus_size(xm_random *random, double mean)
{
    size_t size = 1;
    while (size < XM_SIM_MAX_LOCUS_SIZE && xm_random_uniform(random) > 1 / mean)
        size++;
    return size;
}

/* Fills in the strand, the end and the promoters of a locus whose start and size are set. */
static void place_promoters(xm_sim_locus *locus, xm_interval *promoter, xm_random *random)
{
    xm_interval *span = &locus->span;
    span->strand = xm_random_bits(random) & 1 ? '+' : '-';
    int64_t at = span->start + XM_SIM_MARGIN + (span->strand == '-' ? GENE_BODY : 0);
    for (size_t i = 0; i < locus->size; i++) {
        if (i > 0)
            at += xm_sim_between(random, FIRST_EXON, FIRST_EXON + 100);
        int64_t width = xm_sim_between(random, 10, 50);
        promoter[i] = (xm_interval){at, at + width, span->chromosome, span->strand};
        at += width;
    }
    span->end = at + XM_SIM_MARGIN + (span->strand == '+' ? GENE_BODY : 0);
}

xm_sim_layout xm_sim_layout_make(const xm_sim_plan *plan)
{
    size_t share = XM_MIN(plan->promoters / 4 + 1, MAX_CHROMOSOME_PROMOTERS);
    xm_sim_layout layout = {
        .locus = xm_alloc(plan->promoters, sizeof *layout.locus),
        .promoter = xm_alloc(plan->promoters, sizeof *layout.promoter),
        .chromosome_length = xm_alloc(plan->promoters / share + 1, sizeof(int64_t)),
    };
    xm_random random = xm_sim_stream(plan, XM_SIM_LAYOUT, 0);
    for (size_t placed = 0; placed < plan->promoters;) {
        if (placed >= layout.chromosomes * share)
            layout.chromosomes++;
        size_t chromosome = layout.chromosomes - 1;
        size_t size = draw_locus_size(&random, plan->locus_size);
        xm_sim_locus *locus = &layout.locus[layout.loci++];
        locus->first = placed;
        locus->size = XM_MIN(size, plan->promoters - placed);
        locus->span.chromosome = (uint32_t)chromosome;
        locus->span.start = layout.chromosome_length[chromosome];
        place_promoters(locus, layout.promoter + placed, &random);
        layout.chromosome_length[chromosome] = locus->span.end;
        placed += locus->size;
    }
    return layout;
}

void xm_sim_exons(const xm_sim_layout *layout, const xm_sim_locus *locus, size_t promoter,
                  xm_interval exon[XM_SIM_EXONS])
{
    xm_interval start = layout->promoter[promoter];
    for (size_t i = 0; i < XM_SIM_EXONS; i++)
        exon[i] = start;
    if (start.strand == '+') {
        exon[0].end = start.start + FIRST_EXON;
        exon[2].end = locus->span.end - XM_SIM_MARGIN;
        exon[2].start = exon[2].end - LAST_EXON;
        exon[1].end = exon[2].start - INTRON;
        exon[1].start = exon[1].end - MIDDLE_EXON;
    } else {
        exon[2].start = start.end - FIRST_EXON;
        exon[0].start = locus->span.start + XM_SIM_MARGIN;
        exon[0].end = exon[0].start + LAST_EXON;
        exon[1].start = exon[0].end + INTRON;
        exon[1].end = exon[1].start + MIDDLE_EXON;
    }
}

void xm_sim_layout_free(xm_sim_layout *layout)
{
    free(layout->locus);
    free(layout->promoter);
    free(layout->chromosome_length);
    *layout = (xm_sim_layout){0};
}

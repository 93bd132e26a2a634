/* What is known about the genes: their exons, and sets of them. */
#include "tools/simdata/experiment.h"

enum { RANDOM_SETS = 50, RANDOM_SET_SHARE = 50, TARGET_SET_SHARE = 4 };

/* Leaves the attributes open. */
static void print_feature(const experiment *sim, size_t locus, const char *type, xm_interval at,
                          xm_buffer *text)
{
    xm_buffer_printf(text,
                     "%s\tsimdata\t%s\t%lld\t%lld\t.\t%c\t.\tgene_id \"SIMG%zu\"; "
                     "gene_name \"%s\"; gene_type \"protein_coding\";",
                     chromosome_name(sim, at), type, (long long)at.start + 1, (long long)at.end,
                     at.strand, locus + 1, sim->genes.name[locus]);
}

static xm_interval transcript_span(const experiment *sim, const xm_sim_locus *locus,
                                   size_t promoter, xm_interval exon[XM_SIM_EXONS])
{
    xm_sim_exons(&sim->layout, locus, promoter, exon);
    xm_interval span = exon[0];
    span.end = exon[XM_SIM_EXONS - 1].end;
    return span;
}

static void print_gene(const void *context, size_t index, xm_buffer *text)
{
    const experiment *sim = context;
    const xm_sim_locus *locus = &sim->layout.locus[index];
    xm_interval exon[XM_SIM_EXONS];
    size_t outermost = locus->first + (locus->span.strand == '+' ? 0 : locus->size - 1);
    print_feature(sim, index, "gene", transcript_span(sim, locus, outermost, exon), text);
    xm_buffer_char(text, '\n');
    for (size_t promoter = locus->first; promoter < locus->first + locus->size; promoter++) {
        xm_interval span = transcript_span(sim, locus, promoter, exon);
        for (size_t i = 0; i <= XM_SIM_EXONS; i++) {
            print_feature(sim, index, i ? "exon" : "transcript", i ? exon[i - 1] : span, text);
            xm_buffer_printf(text, " transcript_id \"SIMT%zu\";\n", promoter + 1);
        }
    }
}

int write_annotation(const experiment *sim, xm_error *err)
{
    listing file = {"genes.gtf",
                    .large = true,
                    .header = "##description: simulated genes\n",
                    .count = sim->layout.loci,
                    .step = 128,
                    .print = print_gene};
    return write_listing(sim, file, err);
}

/* The first sets each hold a part of an active regulator's targets; the others are random. */
static void print_gene_set(const void *context, size_t set, xm_buffer *text)
{
    const experiment *sim = context;
    bool planted = set < sim->plan.active;
    xm_random random = xm_sim_stream(&sim->plan, XM_SIM_GENE_SET, set);
    if (planted)
        xm_buffer_printf(text, "%s_RESPONSE\tsimulated response to %s", sim->regulators.name[set],
                         sim->regulators.name[set]);
    else
        xm_buffer_printf(text, "RANDOM%zu\tsimulated random set", set - sim->plan.active + 1);
    for (size_t locus = 0; locus < sim->layout.loci; locus++) {
        if (planted && !xm_sim_is_bound(&sim->targets[set], &sim->layout.locus[locus]))
            continue;
        if (xm_random_below(&random, planted ? TARGET_SET_SHARE : RANDOM_SET_SHARE) == 0)
            xm_buffer_printf(text, "\t%s", sim->genes.name[locus]);
    }
    xm_buffer_char(text, '\n');
}

int write_gene_sets(const experiment *sim, xm_error *err)
{
    listing file = {"genesets.gmt", .count = sim->plan.active + RANDOM_SETS, .step = 8,
                    .print = print_gene_set};
    return write_listing(sim, file, err);
}

/* Writing the promoters and their genes. */
#include "libcommon/io/output.h"
#include "tools/mkpromoters/mkpromoters.h"

enum { ROWS_PER_TASK = 2048 };

typedef struct {
    const promoterome *set;
    bool has_genes, has_cpg;
} bed_layout;

static void print_field(xm_buffer *text, const char *field, const char *missing)
{
    xm_buffer_tab_string(text, *field ? field : missing);
}

static void print_bed_row(const void *context, size_t index, xm_buffer *text)
{
    const bed_layout *layout = context;
    const promoter *own = &layout->set->promoter[index];
    if (own->dropped)
        return;
    xm_buffer_string(text, layout->set->peaks.chromosomes.names.name[own->interval.chromosome]);
    xm_buffer_tab_integer(text, own->interval.start);
    xm_buffer_tab_integer(text, own->interval.end);
    print_field(text, own->name, ".");
    xm_buffer_tab_number(text, own->score);
    xm_buffer_char(text, '\t');
    xm_buffer_char(text, own->interval.strand);
    if (layout->has_genes || layout->has_cpg)
        print_field(text, own->gene[XM_GENE_SYMBOL], ".");
    if (layout->has_cpg)
        print_field(text, own->cpg, ".");
    xm_buffer_char(text, '\n');
}

int write_bed(const char *path, const promoterome *set, xm_error *err)
{
    bed_layout layout = {.set = set};
    for (size_t i = 0; i < set->count; i++) {
        layout.has_genes = layout.has_genes || *set->promoter[i].gene[XM_GENE_SYMBOL];
        layout.has_cpg = layout.has_cpg || *set->promoter[i].cpg;
    }
    return xm_output_write(path, "", set->count, ROWS_PER_TASK, print_bed_row, &layout, err);
}

static void print_gene_row(const void *promoters, size_t index, xm_buffer *text)
{
    const promoter *own = (const promoter *)promoters + index;
    if (own->dropped)
        return;
    xm_buffer_string(text, own->name);
    for (int fact = 0; fact < XM_GENE_FACTS; fact++)
        print_field(text, own->gene[fact], "NA");
    xm_buffer_char(text, '\n');
}

int write_genes(const char *path, const promoterome *set, xm_error *err)
{
    return xm_output_write(path, "promoter\tsymbol\tentrez\tgene\ttype\n", set->count,
                           ROWS_PER_TASK, print_gene_row, set->promoter, err);
}

#include "libcommon/annotation/string_db.h"
#include "libcommon/base/sort.h"
#include "libcommon/io/output.h"
#include "tools/sigtargets/sigtargets.h"

typedef struct {
    const analysis *job;
    xm_string_links links;
} link_printer;

/* Minus the best score of each pair of `genes`, at [better * count + worse]; 0 for no link. */
static double *score_pairs(const link_printer *printer, const size_t *genes, size_t count)
{
    size_t *place = xm_alloc(printer->job->genes.genes.count, sizeof *place); /* plus 1 */
    for (size_t i = 0; i < count; i++)
        place[genes[i]] = i + 1;
    double *key = xm_alloc(count * count, sizeof *key);
    for (size_t i = 0; i < count; i++) {
        XM_FOR_LIST (at, &printer->links.of_gene, genes[i]) {
            xm_string_link link = printer->links.link[*at];
            size_t other = place[link.partner] - 1;
            if (other == XM_NONE || other == i)
                continue;
            double *pair = &key[XM_MIN(i, other) * count + XM_MAX(i, other)];
            *pair = XM_MIN(*pair, -link.score);
        }
    }
    free(place);
    return key;
}

static void print_signature(const void *context, size_t i, xm_buffer *text)
{
    const link_printer *printer = context;
    const analysis *job = printer->job;
    size_t count;
    target *targets = best_targets(job, i, job->opt->network_score, true, &count);
    count = XM_MIN(count, (size_t)job->opt->string_targets);
    size_t *genes = xm_alloc(count, sizeof *genes);
    for (size_t t = 0; t < count; t++)
        genes[t] = job->genes.gene[targets[t].row];
    double *key = score_pairs(printer, genes, count);
    size_t *order = xm_order(key, count * count);
    char *const *name = job->genes.genes.name;
    for (size_t pair = 0; pair < count * count && key[order[pair]] < 0; pair++)
        xm_buffer_printf(text, "%s\t%s\t%s\t%s\t%g\n", signature_name(job, i),
                         regulator_list(job, i), name[genes[order[pair] / count]],
                         name[genes[order[pair] % count]], -key[order[pair]]);
    free(targets);
    free(genes);
    free(key);
    free(order);
}

int write_string_links(const analysis *job, xm_error *err)
{
    const options *opt = job->opt;
    link_printer printer = {.job = job};
    if (xm_string_read(opt->string_links, opt->string_info, &job->genes.genes, opt->string_score,
                       &printer.links, err) < 0)
        return -1;
    xm_output *out = xm_output_open(opt->string, err);
    if (out) {
        xm_buffer_string(xm_output_buffer(out), "signature\tregulator\tgene1\tgene2\tscore\n");
        xm_output_items(out, job->count, 4, print_signature, &printer);
    }
    xm_string_free(&printer.links);
    return out ? xm_output_close(out, err) : -1;
}

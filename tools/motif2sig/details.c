#include "tools/motif2sig/details.h"

#include <math.h>

#include "libcommon/io/output.h"

static void print_sites(const void *context, size_t motif, xm_buffer *text)
{
    const findings *found = context;
    const xm_site_list *list = &found->results->motif[motif].sites;
    int64_t length = (int64_t)found->motifs->motif[motif].length;
    for (size_t i = 0; i < list->count; i++) {
        xm_site site = list->site[i];
        const char *row = found->rows->sequences.names.name[site.row];
        const xm_interval *window = rows_window(found->rows, site.row);
        bool reversed = window && window->strand == '-';
        int64_t start = reversed ? window->end - site.start - length
                                 : site.start + (window ? window->start : 0);
        xm_buffer_string(
            text, window ? found->rows->promoters.chromosomes.names.name[window->chromosome] : row);
        xm_buffer_tab_integer(text, start);
        xm_buffer_tab_integer(text, start + length);
        xm_buffer_tab_string(text, found->motifs->labels.names.name[motif]);
        xm_buffer_tab_number(text, rint(site.posterior * 1e6) / 1e6);
        xm_buffer_tab_string(text, site.minus != reversed ? "-" : "+");
        xm_buffer_tab_string(text, row);
        xm_buffer_char(text, '\n');
    }
}

static void print_priors(const void *context, size_t motif, xm_buffer *text)
{
    const findings *found = context;
    bool split = found->rows->has_classes;
    for (size_t class = 0; class < (split ? XM_CLASSES : 1); class ++) {
        for (int bin = 0; bin < XM_BINS; bin++) {
            int from_middle = bin - XM_BINS / 2;
            xm_buffer_string(text, found->motifs->labels.names.name[motif]);
            xm_buffer_tab_string(text, !split ? "all" : class == CPG_RICH ? "high" : "low");
            xm_buffer_tab_number(text, from_middle * (double)found->results->bin_width);
            xm_buffer_tab_number(text, found->results->motif[motif].density[class][bin]);
            xm_buffer_char(text, '\n');
        }
    }
}

static int write_motifs(const char *path, const char *header, xm_item_printer *print,
                        const findings *found, xm_error *err)
{
    return xm_output_write(path, header, found->results->motifs, 1, print, found, err);
}

int write_sites(const char *path, const findings *found, xm_error *err)
{
    return write_motifs(path, "", print_sites, found, err);
}

int write_priors(const char *path, const findings *found, xm_error *err)
{
    return write_motifs(path, "motif\tcpg\toffset\tprior\n", print_priors, found, err);
}

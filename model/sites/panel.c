#include "model/sites/panel.h"

#include <assert.h>
#include <float.h>
#include <math.h>

#define USUAL_PRIOR 1e-4

size_t xm_panel_group_size(const xm_motif *motifs, const size_t *picks, size_t count)
{
    size_t size = 1;
    while (size < XM_MIN(count, XM_LANES) && motifs[picks[size]].length == motifs[picks[0]].length)
        size++;
    return size;
}

static void set_factors(xm_panel *panel)
{
    const xm_contest *last = &panel->contest[panel->contests - 1];
    double *factor = xm_alloc(panel->contests * last->count, sizeof *factor);
    for (size_t i = 0; i < panel->contests; i++) {
        xm_contest_factors(panel->contest[i], factor + i * last->count);
        panel->unknown_factor[i / XM_HALF][i % XM_HALF] = factor[(i + 1) * last->count - 1];
    }
    panel->largest_weight = 0;
    for (size_t g = 0; g < panel->groups; g++) {
        xm_motif_group *group = &panel->group[g];
        for (size_t lane = 0; lane < group->scanner.motifs; lane++) {
            const xm_element *element = group->element[lane];
            for (size_t bin = 0; bin < XM_BINS; bin++) {
                double in_bin = factor[element - panel->elements] * element->profile[bin];
                group->factor[bin][lane] = (float)fmin(in_bin, FLT_MAX);
                panel->largest_weight =
                    fmax(panel->largest_weight, in_bin * group->scanner.largest);
            }
        }
    }
    free(factor);
}

static void add_groups(xm_panel *panel, const xm_motif *motifs, const size_t *picks, size_t count,
                       bool discounts)
{
    for (size_t first = 0; first < count; panel->groups++)
        first += xm_panel_group_size(motifs, picks + first, count - first);
    panel->group = xm_vectors_alloc(panel->groups * sizeof *panel->group / sizeof(xm_lanes));
    size_t spacing = panel->compete ? 1 : panel->contest[0].count;
    for (size_t g = 0, first = 0; g < panel->groups; g++) {
        size_t size = xm_panel_group_size(motifs, picks + first, count - first),
               length = motifs[picks[first]].length;
        panel->kinds += g == 0 || length != panel->group[g - 1].scanner.length;
        xm_motif_group *group = &panel->group[g];
        *group = (xm_motif_group){.kind = panel->kinds - 1};
        const xm_motif *motif[XM_LANES];
        for (size_t lane = 0; lane < size; lane++, first++) {
            group->motif[lane] = picks[first];
            group->element[lane] = &panel->elements[first * spacing];
            group->element[lane]->length = length;
            motif[lane] = &motifs[picks[first]];
        }
        xm_scanner_start(&group->scanner, motif, size, panel->background, discounts);
    }
}

xm_panel *xm_panel_make(const xm_motif *motifs, const size_t *picks, size_t count,
                        const xm_background *background, size_t bin_width, xm_panel_options options)
{
    assert(count > 0 || (options.compete && options.unknown_length));
    size_t rivals = options.compete ? count : 1, positions = 0;
    size_t elements = rivals + (options.unknown_weight > 0);
    for (size_t i = 0; i < count; i++)
        positions += motifs[picks[i]].length;
    xm_panel *panel = xm_vectors_alloc(sizeof *panel / sizeof(xm_lanes));
    *panel = (xm_panel){.background = background,
                        .compete = options.compete,
                        .bin_width = bin_width,
                        .contests = options.compete ? 1 : count};
    if (options.unknown_weight > 0)
        panel->unknown_length =
            options.unknown_length ? options.unknown_length : (2 * positions / count + 1) / 2;
    panel->contest = xm_alloc(panel->contests, sizeof *panel->contest);
    panel->elements = xm_alloc(panel->contests * elements, sizeof *panel->elements);
    for (size_t i = 0; i < panel->contests; i++) {
        panel->contest[i] = (xm_contest){panel->elements + i * elements, elements};
        if (panel->unknown_length)
            panel->contest[i].element[rivals] =
                (xm_element){panel->unknown_length, .unknown = true};
    }
    add_groups(panel, motifs, picks, count, options.discounts);

    double usual = 1 / (1 + USUAL_PRIOR * ((double)rivals + options.unknown_weight));
    double prior = isnan(options.background_prior) ? fmax(usual, 0.5) : options.background_prior;
    for (size_t i = 0; i < panel->contests; i++)
        xm_contest_start(panel->contest[i], prior, options.unknown_weight);
    set_factors(panel);
    return panel;
}

double xm_panel_update(xm_panel *panel)
{
    double change = 0;
    for (size_t i = 0; i < panel->contests; i++)
        change = fmax(change, xm_contest_update(panel->contest[i]));
    set_factors(panel);
    return change;
}

void xm_panel_adopt(xm_panel *panel, const xm_panel *from, double unknown_density)
{
    for (size_t i = 0; i < panel->contests; i++)
        xm_contest_adopt(panel->contest[i], from->contest[i], unknown_density);
    set_factors(panel);
}

void xm_panel_free(xm_panel *panel)
{
    for (size_t g = 0; g < panel->groups; g++)
        xm_scanner_free(&panel->group[g].scanner);
    free(panel->group);
    free(panel->contest);
    free(panel->elements);
    free(panel);
}

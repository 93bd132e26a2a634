#include "model/sites/posteriors.h"

#include <string.h>

#include "libcommon/base/cpu.h"
#include "model/sites/chain.h"

/* Hands out the next array of the room, with the chain's margin. */
static void *take(char **room, size_t longest)
{
    char *start = *room + XM_CHAIN_MARGIN * sizeof(xm_lanes);
    *room = start + (longest + 1) * sizeof(xm_lanes);
    return start;
}

xm_posteriors xm_posteriors_make(const xm_panel *panel, size_t longest)
{
    size_t arrays = 3 * (panel->groups + 1) + panel->kinds;
    xm_posteriors made = {.posterior = xm_alloc(panel->groups, sizeof(xm_lanes *)),
                          .present = xm_resize(NULL, longest + 1, 1),
                          .weight = xm_alloc(panel->groups, sizeof *made.weight),
                          .kind = xm_alloc(panel->kinds, sizeof(xm_half *)),
                          .unknown_ratio = xm_resize(NULL, longest + 1, sizeof(double)),
                          .scan = xm_scan_room_make(longest),
                          .vectors = xm_vectors_alloc(arrays * (XM_CHAIN_MARGIN + longest + 1))};
    char *room = made.vectors;
    for (size_t g = 0; g <= panel->groups; g++) {
        *(g < panel->groups ? &made.posterior[g] : &made.unknown) = take(&room, longest);
        for (size_t half = 0; half < 2; half++)
            (g < panel->groups ? made.weight[g] : made.unknown_weight)[half] = take(&room, longest);
    }
    for (size_t kind = 0; kind < panel->kinds; kind++)
        made.kind[kind] = take(&room, longest);
    return made;
}

void xm_posteriors_free(xm_posteriors *posteriors)
{
    free(posteriors->posterior);
    free(posteriors->present);
    free(posteriors->weight);
    free(posteriors->kind);
    free(posteriors->unknown_ratio);
    xm_scan_room_free(&posteriors->scan);
    free(posteriors->vectors);
}

static size_t windows_in(const xm_alignment *sequence, size_t length)
{
    return sequence->length >= length ? sequence->length - length + 1 : 0;
}

XM_INLINE void narrow(const xm_half *low, const xm_half *high, xm_lanes *both)
{
    typedef float half_floats __attribute__((vector_size(sizeof(xm_lanes) / 2)));
    half_floats halves[2] = {__builtin_convertvector(*low, half_floats),
                             __builtin_convertvector(*high, half_floats)};
    memcpy(both, &halves[0], sizeof halves[0]);
    memcpy((float *)both + XM_HALF, &halves[1], sizeof halves[1]);
}

XM_VECTORISED(narrow_all, (xm_half *const half[2], size_t count, xm_lanes *both),
              (half, count, both))
{
    const xm_half *low = half[0], *high = half[1];
    for (size_t i = 0; i < count; i++)
        narrow(&low[i], &high[i], &both[i]);
}

XM_VECTORISED(spread, (const double *ratio, size_t count, const xm_half *factor, xm_half *weight),
              (ratio, count, factor, weight))
{
    const xm_half by_lane = *factor;
    for (size_t i = 0; i < count; i++)
        weight[i] = by_lane * ratio[i];
}

static void weigh(xm_posteriors *room, const xm_panel *panel, const xm_alignment *sequence)
{
    size_t length = panel->unknown_length, border[XM_BINS + 1];
    if (length) {
        xm_alignment_windows(sequence, length, room->present);
        xm_unknown_ratios(panel->background, sequence, room->present, length, room->unknown_ratio);
        for (size_t half = 0; half < 2; half++)
            spread(room->unknown_ratio, windows_in(sequence, length), &panel->unknown_factor[half],
                   room->unknown_weight[half]);
    }
    for (size_t g = 0; g < panel->groups; g++) {
        const xm_motif_group *group = &panel->group[g];
        if (length != group->scanner.length)
            xm_alignment_windows(sequence, length = group->scanner.length, room->present);
        xm_bin_borders(sequence->length, length, panel->bin_width, border);
        xm_scan_aligned(&group->scanner, sequence, room->present,
                        (xm_window_runs){XM_BINS, border, group->factor}, &room->scan,
                        room->weight[g]);
    }
}

static void settle_alone(xm_posteriors *room, const xm_panel *panel, const xm_alignment *sequence)
{
    size_t length[2] = {panel->group->scanner.length, panel->unknown_length};
    for (size_t half = 0; half * XM_HALF < panel->contests; half++)
        xm_chain_posteriors((xm_half *[]){room->weight[0][half], room->unknown_weight[half]},
                            length, length[1] ? 2 : 1, sequence->length);
    narrow_all(room->weight[0], windows_in(sequence, length[0]), room->posterior[0]);
}

XM_VECTORISED(add_up, (xm_half *const weight[2], size_t count, xm_half *sum), (weight, count, sum))
{
    for (size_t i = 0; i < count; i++)
        sum[i] += weight[0][i] + weight[1][i];
}

XM_VECTORISED(share_out,
              (xm_half *const weight[2], size_t count, const xm_half *per_weight,
               xm_lanes *posterior),
              (weight, count, per_weight, posterior))
{
    for (size_t i = 0; i < count; i++) {
        xm_half low = weight[0][i] * per_weight[i][0], high = weight[1][i] * per_weight[i][0];
        narrow(&low, &high, &posterior[i]);
    }
}

/* Motifs of one length enter the chain as one kind, in lane 0, and share its posterior by weight.
 */
static void settle_rivals(xm_posteriors *room, const xm_panel *panel, const xm_alignment *sequence)
{
    size_t length[XM_MAX_MOTIF_LENGTH + 1] = {0}, kinds = panel->kinds, bases = sequence->length;
    xm_half *site[XM_MAX_MOTIF_LENGTH + 1];
    double *total = xm_resize(NULL, kinds * bases + 1, sizeof *total);
    for (size_t kind = 0; kind < kinds; kind++)
        site[kind] = memset(room->kind[kind], 0, bases * sizeof(xm_half));
    for (size_t g = 0; g < panel->groups; g++) {
        size_t kind = panel->group[g].kind;
        length[kind] = panel->group[g].scanner.length;
        add_up(room->weight[g], windows_in(sequence, length[kind]), site[kind]);
    }
    for (size_t kind = 0; kind < kinds; kind++) {
        for (size_t i = 0; i < bases; i++) {
            xm_half sum = site[kind][i];
            site[kind][i] = (xm_half){total[kind * bases + i] = sum[0] + sum[1] + sum[2] + sum[3]};
        }
    }
    site[kinds] = room->unknown_weight[0];
    length[kinds] = panel->unknown_length;
    xm_chain_posteriors(site, length, kinds + (panel->unknown_length > 0), bases);
    for (size_t kind = 0; kind < kinds; kind++) {
        for (size_t i = 0; i < bases; i++)
            site[kind][i][0] /= XM_MAX(total[kind * bases + i], 1e-300);
    }
    for (size_t g = 0; g < panel->groups; g++) {
        size_t kind = panel->group[g].kind;
        share_out(room->weight[g], windows_in(sequence, length[kind]), site[kind],
                  room->posterior[g]);
    }
    free(total);
}

static bool suits_floats(const xm_panel *panel, const xm_alignment *sequence)
{
    return !panel->compete && !panel->unknown_length && !sequence->breaks &&
           sequence->length <= XM_CHAIN_QUICK_BASES &&
           panel->largest_weight <= XM_CHAIN_QUICK_WEIGHT;
}

bool xm_posteriors_sum_quickly(xm_posteriors *room, const xm_panel *panel,
                               const xm_alignment *sequence, double sum[XM_LANES])
{
    if (!suits_floats(panel, sequence))
        return false;
    const xm_motif_group *group = panel->group;
    size_t border[XM_BINS + 1];
    xm_bin_borders(sequence->length, group->scanner.length, panel->bin_width, border);
    return xm_scan_expected_sites(&group->scanner, sequence,
                                  (xm_window_runs){XM_BINS, border, group->factor}, &room->scan,
                                  sum);
}

void xm_posteriors_compute(xm_posteriors *posteriors, const xm_panel *panel,
                           const xm_alignment *sequence)
{
    if (suits_floats(panel, sequence)) {
        const xm_motif_group *group = panel->group;
        size_t border[XM_BINS + 1];
        xm_bin_borders(sequence->length, group->scanner.length, panel->bin_width, border);
        xm_scan(&group->scanner, sequence, (xm_window_runs){XM_BINS, border, group->factor},
                &posteriors->scan, posteriors->posterior[0]);
        xm_chain_posteriors_quick(posteriors->posterior[0], group->scanner.length,
                                  sequence->length);
        return;
    }
    weigh(posteriors, panel, sequence);
    if (panel->compete)
        settle_rivals(posteriors, panel, sequence);
    else
        settle_alone(posteriors, panel, sequence);
    if (panel->unknown_length)
        narrow_all(posteriors->unknown_weight, windows_in(sequence, panel->unknown_length),
                   posteriors->unknown);
}

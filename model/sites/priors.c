#include "model/sites/priors.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "libcommon/base/memory.h"

/* A motif that is no more frequent than chance has a most likely prior of 0. It may still be
 * active, so it keeps this one, and with it its best matches. */
#define LOWEST_DENSITY 1e-5
#define HIGHEST_COVER 0.95
/* Each bin is drawn towards the flat profile with the weight of this many sites. */
#define PROFILE_SITES 2
/* Bounds on Newton's steps, in logs and as a multiple of EM's. */
#define LONGEST_STEP 1.5
#define LEAST_INFORMATION 0.01

void xm_bin_borders(size_t bases, size_t length, size_t bin_width, size_t *border)
{
    int64_t spare = (int64_t)bases - (int64_t)length, windows = XM_MAX(spare + 1, 0);
    border[0] = 0;
    for (int64_t bin = 1; bin < XM_BINS; bin++) {
        /* Twice the offset from the middle, which is 2 start - spare. Ties go outwards. */
        int64_t edge = (2 * bin - XM_BINS) * (int64_t)bin_width + (2 * bin < XM_BINS);
        border[bin] = (size_t)XM_MIN(XM_MAX(edge + spare + 1, 0) / 2, windows);
    }
    border[XM_BINS] = (size_t)windows;
}

void xm_contest_start(xm_contest contest, double background_prior, double unknown_weight)
{
    double weights = 0, mean_length = background_prior;
    for (size_t i = 0; i < contest.count; i++)
        weights += contest.element[i].unknown ? unknown_weight : 1;
    for (size_t i = 0; i < contest.count; i++) {
        xm_element *element = &contest.element[i];
        element->density =
            (1 - background_prior) * (element->unknown ? unknown_weight : 1) / weights;
        mean_length += element->density * (double)element->length;
    }
    for (size_t i = 0; i < contest.count; i++) {
        contest.element[i].density /= mean_length;
        for (size_t bin = 0; bin < XM_BINS; bin++)
            contest.element[i].profile[bin] = 1;
    }
}

static double cover_of(xm_contest contest)
{
    double cover = 0;
    for (size_t i = 0; i < contest.count; i++)
        cover += contest.element[i].density * (double)contest.element[i].length;
    return cover;
}

void xm_contest_factors(xm_contest contest, double *factor)
{
    /* A prior is a share of the steps along the sequence, where a site is one step. */
    double background = 1 - cover_of(contest), steps = background;
    for (size_t i = 0; i < contest.count; i++)
        steps += contest.element[i].density;
    for (size_t i = 0; i < contest.count; i++) {
        const xm_element *element = &contest.element[i];
        factor[i] = element->density / steps / pow(background / steps, (double)element->length) /
                    (element->unknown ? 1 : 2);
    }
}

/* EM covers only the share `revealed` of the way to its fixed point (Dempster et al. 1977), which
 * is small for a weak motif. Dividing by it gives Newton's step. The share is taken as the sum of
 * squared posteriors over their sum, which errs towards short steps. */
static double step_for(double found_over_expected, double revealed)
{
    double plain = log(fmax(found_over_expected, 1e-30)), bound = fmax(fabs(plain), LONGEST_STEP);
    return fmin(fmax(plain / fmin(fmax(revealed, LEAST_INFORMATION), 1), -bound), bound);
}

/* `excess` is the found over the expected sites in all bins, which is the density's business. */
static double update_profile(xm_element *element, double windows, double excess, bool quicken)
{
    double mean = 0, change = 0;
    for (size_t bin = 0; bin < XM_BINS; bin++) {
        xm_bin_tally tally = element->tally[bin];
        double found = tally.sites / excess + PROFILE_SITES;
        double expected =
            element->profile[bin] * (element->density * tally.windows + PROFILE_SITES);
        double revealed = (tally.squares / excess + PROFILE_SITES) / found;
        double step = step_for(found / expected, quicken ? revealed : 1);
        element->profile[bin] *= exp(step);
        mean += element->profile[bin] * tally.windows / windows;
        change += step * step * tally.windows / windows;
    }
    for (size_t bin = 0; bin < XM_BINS; bin++)
        element->profile[bin] /= mean;
    /* A step that all bins share has just been undone. */
    return sqrt(fmax(change - log(mean) * log(mean), 0));
}

static double update_element(xm_element *element, bool quicken)
{
    double windows = 0, sites = 0, expected = 0, squares = 0;
    for (size_t bin = 0; bin < XM_BINS; bin++) {
        windows += element->tally[bin].windows;
        sites += element->tally[bin].sites;
        expected += element->tally[bin].windows * element->density * element->profile[bin];
        squares += element->tally[bin].squares;
    }
    if (windows == 0)
        return 0;
    sites = fmax(sites, 1e-30);
    double change =
        element->unknown ? 0 : update_profile(element, windows, sites / expected, quicken);
    double before = element->density;
    /* One more revealed site keeps the steps short when there is little to go by. */
    double revealed = quicken ? (squares + 1) / (sites + 1) : 1;
    element->density = fmax(before * exp(step_for(sites / expected, revealed)), LOWEST_DENSITY);
    memset(element->tally, 0, sizeof element->tally);
    return fmax(change, fabs(log(element->density / before)));
}

static void limit_cover(xm_contest contest)
{
    double cover = cover_of(contest);
    for (size_t i = 0; cover > HIGHEST_COVER && i < contest.count; i++)
        contest.element[i].density *= HIGHEST_COVER / cover;
}

double xm_contest_update(xm_contest contest)
{
    double change = 0;
    /* Similar motifs that all took Newton's step would overshoot together. */
    for (size_t i = 0; i < contest.count; i++)
        change = fmax(change, update_element(&contest.element[i], contest.count == 1));
    limit_cover(contest);
    return change;
}

void xm_contest_adopt(xm_contest contest, xm_contest from, double unknown_density)
{
    memcpy(contest.element, from.element, from.count * sizeof *from.element);
    if (contest.count > from.count)
        contest.element[from.count].density = unknown_density;
    limit_cover(contest);
}

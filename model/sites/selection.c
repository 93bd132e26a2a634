#include "model/sites/selection.h"

#include <math.h>

#include "libcommon/base/memory.h"

/* The chance that a site fits no better than the background once each of its bases has been drawn
 * anew with probability 1 - `stay`. Its log ratio is taken as normal. */
static double chance_of_loss(const xm_motif *motif, const double *frequency, double stay)
{
    double mean = 0, variance = 1e-12;
    for (size_t position = 0; position < motif->length; position++) {
        double sum = 0, squares = 0;
        for (size_t base = 0; base < XM_BASES; base++) {
            double weight = xm_motif_weight(motif, position, base);
            double score = log(weight / frequency[base]);
            double share = stay * weight + (1 - stay) * frequency[base];
            sum += share * score;
            squares += share * score * score;
        }
        mean += sum;
        variance += fmax(squares - sum * sum, 0);
    }
    return erfc(mean / sqrt(2 * variance)) / 2;
}

typedef double pair_factors[XM_MAX_SPECIES][XM_MAX_SPECIES];

/* Species join one by one, each beside its nearest relative among those before it (Prim 1957). */
static double product_over_spanning_tree(pair_factors factor, unsigned set)
{
    double product = 1;
    for (unsigned joined = 1; joined != set;) {
        double least = INFINITY;
        int next = 0;
        for (unsigned old = joined; old; old &= old - 1) {
            for (unsigned rest = set & ~joined; rest; rest &= rest - 1) {
                double here = factor[__builtin_ctz(old)][__builtin_ctz(rest)];
                next = here < least ? __builtin_ctz(rest) : next;
                least = XM_MIN(here, least);
            }
        }
        product *= least;
        joined |= 1U << next;
    }
    return product;
}

/* Each species multiplies the mean by the chance that it matches if it has kept the site, plus the
 * chance that it does not if it has drifted freely from its relative. */
void xm_selection_means(const xm_motif *motif, const xm_background *background, double *mean)
{
    const xm_phylogeny *tree = background->tree;
    double matches = 1 - chance_of_loss(motif, background->frequency, 1);
    pair_factors factor = {{0}};
    for (size_t a = 0; a < tree->species; a++) {
        for (size_t b = 0; b < a; b++)
            factor[a][b] = factor[b][a] = matches + chance_of_loss(motif, background->frequency,
                                                                   xm_phylogeny_stay(tree, a, b));
    }
    for (unsigned set = 1; set < 1U << tree->species; set += 2)
        mean[set] = product_over_spanning_tree(factor, set);
}

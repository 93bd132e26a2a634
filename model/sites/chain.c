#include "model/sites/chain.h"

#include "libcommon/base/cpu.h"

/* Forward, F[j] sums the weights of all layouts of the first j bases, and each site's weight
 * becomes its share of F at its end. Backward, these shares hand on the probability that a layout
 * has a border at j. Only ratios of nearby F are kept, so F can be rescaled at will. */
XM_INLINE void take_steps(xm_half *const *site, const size_t *length, size_t kinds, size_t bases)
{
    enum { RING = 2 * XM_CHAIN_MARGIN };
    const xm_half zero = {0}, one = zero + 1;
    size_t shortest = XM_CHAIN_MARGIN, longest = 0;
    for (size_t kind = 0; kind < kinds; kind++) {
        shortest = XM_MIN(shortest, length[kind]);
        longest = XM_MAX(longest, length[kind]);
        for (size_t i = 0; i < length[kind]; i++)
            *(site[kind] - 1 - i) = *(site[kind] + bases - i) = zero;
    }

    xm_half forward[RING];
    for (size_t i = 0; i <= longest; i++)
        forward[-i % RING] = one;
    /* No layout gains two sites within `shortest` bases, which bounds F's growth there. */
    for (size_t done = 0; done < bases;) {
        xm_half total = one;
        for (size_t stop = XM_MIN(done + shortest, bases); done < stop;) {
            xm_half gain[XM_CHAIN_MARGIN + 1];
            done++;
            for (size_t kind = 0; kind < kinds; kind++) {
                gain[kind] =
                    *(site[kind] + done - length[kind]) * forward[(done - length[kind]) % RING];
                total += gain[kind];
            }
            forward[done % RING] = total;
            xm_half inverse = one / total;
            for (size_t kind = 0; kind < kinds; kind++)
                *(site[kind] + done - length[kind]) = gain[kind] * inverse;
        }
        xm_half scale = one / total;
        for (size_t i = 0; i < longest; i++)
            forward[(done - i) % RING] *= scale;
    }

    xm_half border = one;
    for (size_t end = bases; end > 0; end--) {
        xm_half background = one, starting = zero;
        for (size_t kind = 0; kind < kinds; kind++) {
            xm_half *ending = site[kind] + end - length[kind];
            background -= *ending;
            *ending *= border;
            starting += site[kind][end - 1];
        }
        border = border * background + starting;
    }
}

XM_VECTORISED(run_chain, (xm_half *const *site, const size_t *length, size_t kinds, size_t bases),
              (site, length, kinds, bases))
{
    /* A motif and the unknown element are the usual case, and worth unrolling. */
    if (kinds == 2)
        take_steps((xm_half *[]){site[0], site[1]}, (size_t[]){length[0], length[1]}, 2, bases);
    else
        take_steps(site, length, kinds, bases);
}

void xm_chain_posteriors(xm_half *const *site, const size_t *length, size_t kinds, size_t bases)
{
    run_chain(site, length, kinds, bases);
}

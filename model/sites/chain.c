#include "model/sites/chain.h"

#include "libcommon/base/cpu.h"

#define VECTOR xm_half
#define STEPS lane_steps
#include "model/sites/chain_steps.h"

#define VECTOR double
#define STEPS single_steps
#include "model/sites/chain_steps.h"

XM_VECTORISED(run_lanes, (xm_half *const *site, const size_t *length, size_t kinds, size_t bases),
              (site, length, kinds, bases))
{
    /* A motif and the unknown element are the usual case, and worth unrolling. */
    if (kinds == 2)
        lane_steps((xm_half *[]){site[0], site[1]}, (size_t[]){length[0], length[1]}, 2, bases);
    else
        lane_steps(site, length, kinds, bases);
}

void xm_chain_posteriors(xm_half *const *site, const size_t *length, size_t kinds, size_t bases)
{
    run_lanes(site, length, kinds, bases);
}

void xm_chain_single_posteriors(double *const *site, const size_t *length, size_t kinds,
                                size_t bases)
{
    single_steps(site, length, kinds, bases);
}

#include "model/sites/chain.h"

#include "libcommon/base/cpu.h"

#define VECTOR xm_half
#define STEPS double_steps
#include "model/sites/chain_steps.h"

#define VECTOR xm_lanes
#define STEPS float_steps
#include "model/sites/chain_steps.h"

XM_VECTORISED(run_double, (xm_half *const *site, const size_t *length, size_t kinds, size_t bases),
              (site, length, kinds, bases))
{
    /* A motif and the unknown element are the usual case, and worth unrolling. */
    if (kinds == 2)
        double_steps((xm_half *[]){site[0], site[1]}, (size_t[]){length[0], length[1]}, 2, bases);
    else
        double_steps(site, length, kinds, bases);
}

XM_VECTORISED(run_float, (xm_lanes * site, size_t length, size_t bases), (site, length, bases))
{
    float_steps(&site, &length, 1, bases);
}

void xm_chain_posteriors(xm_half *const *site, const size_t *length, size_t kinds, size_t bases)
{
    run_double(site, length, kinds, bases);
}

void xm_chain_posteriors_quick(xm_lanes *site, size_t length, size_t bases)
{
    run_float(site, length, bases);
}

/* The size and strength of a simulated experiment. */
#ifndef XM_SIM_PLAN_H
#define XM_SIM_PLAN_H

#include "libcommon/base/random.h"

/* Needs active <= motifs <= regulators <= signatures. */
typedef struct {
    uint64_t seed;
    size_t promoters, signatures, regulators, active, motifs, species;
    size_t groups, replicates;
    double locus_size; /* mean promoters in a locus */
    double density;    /* mean share of promoters that a signature covers */
    double effect;     /* the largest activity, in log2 units */
    double noise;      /* standard deviation of the change that no regulator explains */
    double dispersion; /* of the negative binomial, at most 1 */
    double depth;      /* reads in a sample's promoters */
} xm_sim_plan;

/* Each kind of draw has its own streams, so that asking for one output never changes another. */
typedef enum {
    XM_SIM_LAYOUT,
    XM_SIM_EXPERIMENTS,
    XM_SIM_OPENNESS,
    XM_SIM_CELL,
    XM_SIM_FAMILY,
    XM_SIM_REGULATOR,
    XM_SIM_BINDING,
    XM_SIM_PEAK,
    XM_SIM_DISTAL_PEAK,
    XM_SIM_ACTIVITY,
    XM_SIM_RESPONSE,
    XM_SIM_LIBRARY,
    XM_SIM_COUNT,
    XM_SIM_READ,
    XM_SIM_MOTIF,
    XM_SIM_SEQUENCE,
    XM_SIM_EVOLUTION,
    XM_SIM_GENE_SET,
    XM_SIM_PROBE,
    XM_SIM_SCAN
} xm_sim_draw;

static inline xm_random xm_sim_stream(const xm_sim_plan *plan, xm_sim_draw draw, size_t item)
{
    return xm_random_stream(plan->seed, (uint64_t)draw << 56 | item);
}

/* In [from, to). */
static inline int64_t xm_sim_between(xm_random *random, int64_t from, int64_t to)
{
    return from + (int64_t)(xm_random_uniform(random) * (double)(to - from));
}

#endif

/* Seeded random numbers that are the same on every machine (SplitMix64; Steele et al. 2014). */
#ifndef XM_RANDOM_H
#define XM_RANDOM_H

#include <stddef.h>
#include <stdint.h>

#define XM_DEFAULT_SEED 1

typedef struct {
    uint64_t state;
} xm_random;

static inline uint64_t xm_random_bits(xm_random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* In (0, 1). */
static inline double xm_random_uniform(xm_random *random)
{
    return ((double)(int64_t)(xm_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* One of many independent streams of a seed. Give each task its own, so that results do not depend
 * on the threads. */
xm_random xm_random_stream(uint64_t seed, uint64_t stream);

/* The stream that belongs to a name, so that results do not depend on the order of rows. */
xm_random xm_random_named(uint64_t seed, const char *name);

/* In [0, bound). */
size_t xm_random_below(xm_random *random, size_t bound);

double xm_random_normal(xm_random *random);

/* A permutation of 0..count-1, which the caller frees. */
size_t *xm_random_permutation(xm_random *random, size_t count);

#endif

#include "libcommon/base/random.h"

#include <math.h>

#include "libcommon/base/memory.h"

xm_random xm_random_stream(uint64_t seed, uint64_t stream)
{
    xm_random mixer = {seed};
    mixer.state = xm_random_bits(&mixer) ^ stream;
    return (xm_random){xm_random_bits(&mixer)};
}

xm_random xm_random_named(uint64_t seed, const char *name)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return xm_random_stream(seed, hash);
}

size_t xm_random_below(xm_random *random, size_t bound)
{
    return (size_t)(xm_random_bits(random) % bound);
}

double xm_random_normal(xm_random *random)
{
    double radius = sqrt(-2 * log(xm_random_uniform(random)));
    return radius * cos(2 * M_PI * xm_random_uniform(random));
}

size_t *xm_random_permutation(xm_random *random, size_t count)
{
    size_t *order = xm_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = xm_random_below(random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

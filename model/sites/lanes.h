/* Vectors that hold one value for each of several motifs of the same length. With motifs side by
 * side, a look-up by sequence is a plain load, and every lane takes the same steps. */
#ifndef XM_LANES_H
#define XM_LANES_H

#include <stdint.h>

#include "libcommon/base/memory.h"

enum { XM_LANES = 8, XM_HALF = XM_LANES / 2 };

typedef float xm_lanes __attribute__((vector_size(XM_LANES * sizeof(float))));
/* Half of the lanes, in double precision. */
typedef double xm_half __attribute__((vector_size(XM_HALF * sizeof(double))));

/* Room for `count` vectors, not initialised. Released with free(). */
static inline void *xm_vectors_alloc(size_t count)
{
    enum { CACHE_LINE = 64 };
    void *room = aligned_alloc(CACHE_LINE, (count / 2 + 1) * CACHE_LINE);
    if (!room)
        xm_out_of_memory();
    return room;
}

#endif

/* Chromosome names across files. `1` and `chr1` are the same, as are `MT` and `chrM`; the prefix
 * ignores letter case. Otherwise names are opaque. */
#ifndef XM_CHROMOSOMES_H
#define XM_CHROMOSOMES_H

#include "libcommon/base/names.h"

/* A zeroed value is empty. */
typedef struct {
    xm_names names; /* as first spelt */
    xm_names keys;
} xm_chromosomes;

/* Returns the chromosome's index, adding it if it is new. */
size_t xm_chromosomes_add(xm_chromosomes *chromosomes, const char *name);

/* The index, or XM_NONE. */
size_t xm_chromosomes_find(const xm_chromosomes *chromosomes, const char *name);

void xm_chromosomes_free(xm_chromosomes *chromosomes);

#endif

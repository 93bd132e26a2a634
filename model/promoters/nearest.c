#include "model/promoters/nearest.h"

xm_five_primes xm_five_primes_make(const xm_annotation *annotation, xm_chromosomes *chromosomes)
{
    const xm_names *own = &annotation->chromosomes.names;
    uint32_t *number = xm_alloc(own->count, sizeof *number);
    for (size_t i = 0; i < own->count; i++)
        number[i] = (uint32_t)xm_chromosomes_add(chromosomes, own->name[i]);
    xm_five_primes ends = {.base = xm_alloc(annotation->count, sizeof *ends.base),
                           .count = annotation->count};
    for (size_t i = 0; i < ends.count; i++) {
        xm_interval span = annotation->transcript[i].span;
        int64_t base = xm_interval_five_prime(span);
        ends.base[i] = (xm_interval){base, base + 1, number[span.chromosome], span.strand};
    }
    free(number);
    return ends;
}

void xm_five_primes_index(xm_five_primes *ends)
{
    ends->index = xm_interval_index_make(ends->base, ends->count);
}

void xm_five_primes_free(xm_five_primes *ends)
{
    free(ends->base);
    xm_interval_index_free(&ends->index);
    *ends = (xm_five_primes){0};
}

xm_neighbours xm_neighbours_find(const xm_five_primes *ends, xm_interval promoter, int64_t reach)
{
    return (xm_neighbours){.overlaps =
                               xm_overlaps_find(&ends->index, promoter.chromosome,
                                                promoter.start - reach, promoter.end + reach),
                           .base = ends->base,
                           .promoter = promoter};
}

bool xm_neighbours_next(xm_neighbours *near)
{
    xm_interval promoter = near->promoter;
    while (xm_overlaps_next(&near->overlaps, &near->transcript)) {
        xm_interval base = near->base[near->transcript];
        near->distance = XM_MAX(XM_MAX(promoter.start - base.start, base.end - promoter.end), 0);
        if (base.strand != '.' && (promoter.strand == '.' || promoter.strand == base.strand))
            return true;
    }
    return false;
}

size_t *xm_nearest_promoters(const xm_five_primes *ends, const xm_interval *promoters,
                             const double *scores, size_t count, int64_t reach)
{
    size_t *owner = xm_alloc(ends->count, sizeof *owner);
    int64_t *distance = xm_alloc(ends->count, sizeof *distance);
    for (size_t t = 0; t < ends->count; t++)
        owner[t] = XM_NONE;
    for (size_t i = 0; i < count; i++) {
        xm_neighbours near = xm_neighbours_find(ends, promoters[i], reach);
        while (xm_neighbours_next(&near)) {
            size_t t = near.transcript;
            if (owner[t] == XM_NONE || near.distance < distance[t] ||
                (near.distance == distance[t] && scores[i] > scores[owner[t]])) {
                owner[t] = i;
                distance[t] = near.distance;
            }
        }
    }
    free(distance);
    return owner;
}

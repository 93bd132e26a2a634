#include "libcommon/genome/intervals.h"

#include "libcommon/base/memory.h"
#include "libcommon/base/sort.h"

enum { BINS_PER_INTERVAL = 4 };

static bool are_sorted(const xm_interval *intervals, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const xm_interval *before = &intervals[i - 1];
        if (intervals[i].chromosome != before->chromosome
                ? intervals[i].chromosome < before->chromosome
                : intervals[i].start < before->start)
            return false;
    }
    return true;
}

size_t *xm_intervals_order(const xm_interval *intervals, size_t count)
{
    if (are_sorted(intervals, count)) {
        size_t *order = xm_resize(NULL, count, sizeof *order);
        for (size_t i = 0; i < count; i++)
            order[i] = i;
        return order;
    }
    double *keys = xm_alloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = (double)intervals[i].start;
    size_t *by_start = xm_order(keys, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = intervals[by_start[i]].chromosome;
    size_t *order = xm_order(keys, count);
    for (size_t i = 0; i < count; i++)
        order[i] = by_start[order[i]];
    free(by_start);
    free(keys);
    return order;
}

static void make_bins(xm_chromosome_index *on)
{
    int64_t last_end = 0;
    for (size_t i = 0; i < on->count; i++)
        last_end = XM_MAX(last_end, on->interval[i].end);
    while ((size_t)last_end >> on->bin_bits > BINS_PER_INTERVAL * on->count)
        on->bin_bits++;
    on->bins = ((size_t)last_end >> on->bin_bits) + 1;
    on->first = xm_alloc(on->bins, sizeof *on->first);
    uint32_t first = 0;
    for (size_t bin = 0; bin < on->bins; bin++) {
        while (first < on->count && on->interval[first].end <= (int64_t)(bin << on->bin_bits))
            first++;
        on->first[bin] = first;
    }
}

xm_interval_index xm_interval_index_make(const xm_interval *intervals, size_t count)
{
    size_t *order = xm_intervals_order(intervals, count);
    xm_interval_index index = {.storage = xm_alloc(count, sizeof *index.storage)};
    index.chromosomes = count ? (size_t)intervals[order[count - 1]].chromosome + 1 : 0;
    index.chromosome = xm_alloc(index.chromosomes, sizeof *index.chromosome);
    for (size_t i = 0; i < count; i++) {
        const xm_interval *interval = &intervals[order[i]];
        index.storage[i] = (xm_indexed_interval){interval->start, interval->end, order[i]};
        xm_chromosome_index *on = &index.chromosome[interval->chromosome];
        if (on->count++ == 0)
            on->interval = &index.storage[i];
    }
    for (size_t chromosome = 0; chromosome < index.chromosomes; chromosome++) {
        if (index.chromosome[chromosome].count > 0)
            make_bins(&index.chromosome[chromosome]);
    }
    free(order);
    return index;
}

void xm_interval_index_free(xm_interval_index *index)
{
    for (size_t chromosome = 0; chromosome < index->chromosomes; chromosome++)
        free(index->chromosome[chromosome].first);
    free(index->chromosome);
    free(index->storage);
    *index = (xm_interval_index){0};
}

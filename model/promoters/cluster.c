#include "model/promoters/cluster.h"

#include "libcommon/base/memory.h"
#include "libcommon/base/names.h"

/* The cluster that a sweep along one strand is filling. Clusters are named by a member. */
typedef struct {
    size_t cluster;
    int64_t end;
    bool anchored;
    size_t *member; /* since the widest gap after the anchor */
    size_t members, capacity;
    int64_t widest_gap;
} sweep;

static void start_cluster(sweep *on, size_t item, int64_t end, bool anchored)
{
    *on = (sweep){item, end, anchored, on->member, 0, on->capacity, INT64_MIN};
}

/* Between two anchors, joining the nearest pairs first leaves the widest gap open. */
static void sweep_over(sweep *on, size_t item, xm_interval next, bool is_anchor, size_t *cluster)
{
    if (is_anchor && on->anchored && next.end <= on->end) {
        cluster[item] = item; /* nested in the anchor before it, which reaches further */
        return;
    }
    int64_t gap = next.start - on->end;
    if (gap > on->widest_gap) {
        on->widest_gap = gap;
        on->members = 0;
    }
    if (is_anchor && on->anchored) {
        for (size_t i = 0; i < on->members; i++)
            cluster[on->member[i]] = item;
        on->cluster = item;
    }
    if (is_anchor) {
        start_cluster(on, on->cluster, on->end, true);
    } else if (gap >= 0) {
        XM_RESERVE(on->member, on->capacity, on->members + 1);
        on->member[on->members++] = item;
    }
    on->end = XM_MAX(on->end, next.end);
    cluster[item] = on->cluster;
}

static size_t number_in_order(size_t *cluster, const size_t *order, size_t count)
{
    size_t *number = xm_alloc(count, sizeof *number);
    size_t clusters = 0;
    for (size_t i = 0; i < count; i++) {
        size_t *own = &number[cluster[order[i]]];
        if (*own == 0)
            *own = ++clusters;
        cluster[order[i]] = *own - 1;
    }
    free(number);
    return clusters;
}

size_t *xm_cluster_intervals(const xm_interval *intervals, size_t count, size_t anchors,
                             int64_t max_gap, size_t *clusters)
{
    size_t *order = xm_intervals_order(intervals, count);
    size_t *cluster = xm_alloc(count, sizeof *cluster);
    sweep strand[3] = {{0}};
    for (size_t i = 0; i < count; i++) {
        size_t item = order[i];
        xm_interval next = intervals[item];
        if (i == 0 || next.chromosome != intervals[order[i - 1]].chromosome)
            strand[0].cluster = strand[1].cluster = strand[2].cluster = XM_NONE;
        sweep *on = &strand[next.strand == '+' ? 0 : next.strand == '-' ? 1 : 2];
        if (on->cluster != XM_NONE && next.start - on->end <= max_gap) {
            sweep_over(on, item, next, item < anchors, cluster);
        } else {
            start_cluster(on, item, next.end, item < anchors);
            cluster[item] = item;
        }
    }
    *clusters = number_in_order(cluster, order, count);
    for (size_t i = 0; i < XM_COUNT(strand); i++)
        free(strand[i].member);
    free(order);
    return cluster;
}

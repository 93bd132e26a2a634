#include "model/stats/dendrogram.h"

#include <math.h>

#include "libcommon/base/memory.h"

static double distance_of(const double *a, const double *b, size_t columns)
{
    double sum = 0;
    size_t shared = 0;
    for (size_t i = 0; i < columns; i++) {
        if (!isnan(a[i] - b[i])) {
            sum += (a[i] - b[i]) * (a[i] - b[i]);
            shared++;
        }
    }
    return shared ? sqrt(sum * (double)columns / (double)shared) : NAN;
}

static double *distances(const double *values, size_t rows, size_t columns)
{
    double *distance = xm_alloc(rows * rows, sizeof *distance);
    double farthest = 0;
    for (size_t i = 0; i < rows * rows; i++) {
        distance[i] =
            distance_of(values + i / rows * columns, values + i % rows * columns, columns);
        farthest = fmax(farthest, distance[i]);
    }
    for (size_t i = 0; i < rows * rows; i++)
        distance[i] = fmin(distance[i], farthest);
    return distance;
}

/* A cluster lives in the slot of its earliest row, and has size 0 once it is merged away. */
typedef struct {
    size_t node, size, last;
    size_t next; /* the row after this one among the leaves */
} cluster;

static xm_merge nearest_slots(const cluster *slot, const double *distance, size_t rows)
{
    xm_merge best = {0};
    for (size_t a = 0; a < rows; a++) {
        for (size_t b = a + 1; b < rows && slot[a].size; b++) {
            if (slot[b].size && (best.second == 0 || distance[a * rows + b] < best.height))
                best = (xm_merge){a, b, distance[a * rows + b]};
        }
    }
    return best;
}

xm_dendrogram xm_cluster_rows(const double *values, size_t rows, size_t columns)
{
    xm_dendrogram tree = {xm_alloc(rows, sizeof *tree.merge), xm_alloc(rows, sizeof *tree.order)};
    double *distance = distances(values, rows, columns);
    cluster *slot = xm_alloc(rows, sizeof *slot);
    for (size_t row = 0; row < rows; row++)
        slot[row] = (cluster){.node = row, .size = 1, .last = row};
    for (size_t step = 0; step + 1 < rows; step++) {
        xm_merge pair = nearest_slots(slot, distance, rows);
        cluster *a = &slot[pair.first];
        cluster *b = &slot[pair.second];
        tree.merge[step] = (xm_merge){a->node, b->node, pair.height};
        double share = (double)a->size / (double)(a->size + b->size);
        for (size_t other = 0; other < rows; other++)
            distance[pair.first * rows + other] = distance[other * rows + pair.first] =
                share * distance[pair.first * rows + other] +
                (1 - share) * distance[pair.second * rows + other];
        slot[a->last].next = pair.second;
        *a = (cluster){rows + step, a->size + b->size, b->last, a->next};
        b->size = 0;
    }
    for (size_t i = 1; i < rows; i++)
        tree.order[i] = slot[tree.order[i - 1]].next;
    free(distance);
    free(slot);
    return tree;
}

void xm_dendrogram_free(xm_dendrogram *tree)
{
    free(tree->merge);
    free(tree->order);
    *tree = (xm_dendrogram){0};
}

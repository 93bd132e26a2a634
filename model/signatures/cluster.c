#include "model/signatures/cluster.h"

#include <math.h>

#include "libcommon/base/memory.h"
#include "model/linalg/gram.h"

static double *inner_products(const xm_sparse *vectors, size_t count, size_t length, bool presence)
{
    xm_sparse *views = xm_duplicate(vectors, count, sizeof *views);
    for (size_t i = 0; presence && i < count; i++)
        views[i].values = NULL;
    double *products = xm_alloc(count * count, sizeof *products);
    xm_gram(views, count, length, NULL, products);
    free(views);
    return products;
}

static double *squared_jaccard(const xm_sparse *vectors, size_t count, size_t length)
{
    double *square = inner_products(vectors, count, length, true);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            double shared = square[i * count + j];
            double either = (double)(vectors[i].count + vectors[j].count) - shared;
            double distance = either > 0 ? 1 - shared / either : 1;
            square[i * count + j] = distance * distance;
        }
    }
    return square;
}

static double *squared_correlation(const xm_sparse *vectors, size_t count, size_t length)
{
    double *square = inner_products(vectors, count, length, false);
    double *sum = xm_alloc(count, sizeof *sum);
    double *spread = xm_alloc(count, sizeof *spread);
    double n = (double)length;
    for (size_t i = 0; i < count; i++) {
        sum[i] = vectors[i].values ? 0 : (double)vectors[i].count;
        for (size_t k = 0; vectors[i].values && k < vectors[i].count; k++)
            sum[i] += vectors[i].values[k];
        double squares = n * square[i * count + i];
        spread[i] = squares - sum[i] * sum[i] > 1e-12 * squares ? squares - sum[i] * sum[i] : 0;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++) {
            double scale = sqrt(spread[i] * spread[j]);
            double r = scale > 0 ? (n * square[i * count + j] - sum[i] * sum[j]) / scale : 0;
            square[i * count + j] = XM_MAX(1 - r, 0);
        }
    }
    free(sum);
    free(spread);
    return square;
}

/* A cluster lives at the index of its first member. */
typedef struct {
    size_t count;
    double *square; /* squared distances between clusters */
    double *size;   /* 0 once a cluster is merged away or can merge no more */
    size_t *parent;
} forest;

/* `preferred` wins ties, which keeps a chain of neighbours from circling. It may be `cluster`. */
static size_t nearest(const forest *trees, size_t cluster, size_t preferred)
{
    const double *row = trees->square + cluster * trees->count;
    size_t best = preferred;
    for (size_t other = 0; other < trees->count; other++) {
        if (trees->size[other] > 0 && other != cluster &&
            (best == cluster || row[other] < row[best]))
            best = other;
    }
    return best;
}

/* The update of Lance and Williams (1967). */
static void unite(forest *trees, size_t kept, size_t gone)
{
    size_t count = trees->count;
    double *square = trees->square;
    double *size = trees->size;
    double between = square[kept * count + gone];
    for (size_t other = 0; other < count; other++) {
        if (size[other] > 0 && other != kept && other != gone)
            square[other * count + kept] = square[kept * count + other] =
                ((size[kept] + size[other]) * square[kept * count + other] +
                 (size[gone] + size[other]) * square[gone * count + other] -
                 size[other] * between) /
                (size[kept] + size[gone] + size[other]);
    }
    size[kept] += size[gone];
    size[gone] = 0;
    trees->parent[gone] = kept;
}

/* Follows nearest neighbours until two choose each other (Murtagh 1983). Merging never brings a
 * cluster nearer to the rest, so one whose nearest is beyond the cut is finished. */
static void grow(forest *trees, double height)
{
    size_t *chain = xm_alloc(trees->count, sizeof *chain);
    size_t links = 0;
    for (size_t start = 0; start < trees->count;) {
        if (trees->size[start] == 0) {
            start++;
            continue;
        }
        if (links == 0)
            chain[links++] = start;
        size_t tip = chain[links - 1];
        size_t previous = links > 1 ? chain[links - 2] : tip;
        size_t next = nearest(trees, tip, previous);
        if (next == tip || !(sqrt(trees->square[tip * trees->count + next]) <= height)) {
            trees->size[tip] = 0;
            links--;
        } else if (next == previous) {
            unite(trees, XM_MIN(tip, next), XM_MAX(tip, next));
            links -= 2;
        } else {
            chain[links++] = next;
        }
    }
    free(chain);
}

size_t *xm_cluster(const xm_sparse *vectors, size_t count, size_t length, xm_distance distance,
                   double height)
{
    forest trees = {count,
                    distance == XM_DISTANCE_JACCARD ? squared_jaccard(vectors, count, length)
                                                    : squared_correlation(vectors, count, length),
                    xm_alloc(count, sizeof *trees.size), xm_alloc(count, sizeof *trees.parent)};
    for (size_t i = 0; i < count; i++) {
        trees.size[i] = 1;
        trees.parent[i] = i;
    }
    grow(&trees, height);
    for (size_t i = 0; i < count; i++)
        trees.parent[i] = trees.parent[trees.parent[i]];
    free(trees.square);
    free(trees.size);
    return trees.parent;
}

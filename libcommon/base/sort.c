#include "libcommon/base/sort.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "libcommon/base/memory.h"

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS };

typedef struct {
    uint64_t key;
    size_t index;
} keyed;

/* An integer that sorts as the number does. Adding 0 makes -0 equal to 0. */
static uint64_t sortable(double value)
{
    if (isnan(value))
        return UINT64_MAX;
    value += 0.0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static void sort_by_digit(const keyed *from, size_t count, int shift, keyed *to)
{
    size_t start[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        start[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        start[digit] += start[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[start[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

size_t *xm_order(const double *keys, size_t count)
{
    keyed *both = xm_alloc(count, 2 * sizeof *both);
    keyed *items = both;
    keyed *spare = both + count;
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = (keyed){sortable(keys[i]), i};
        varying |= items[i].key ^ items[0].key;
    }
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGIT_VALUES == 0)
            continue;
        sort_by_digit(items, count, shift, spare);
        keyed *sorted = spare;
        spare = items;
        items = sorted;
    }
    size_t *order = xm_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = items[i].index;
    free(both);
    return order;
}

#include "libcommon/signatures/combine.h"

#include <math.h>

#include "libcommon/base/cpu.h"
#include "libcommon/base/memory.h"

/* Settling costs a pass over the bits, which this many entries make up for. */
enum { FEWEST_TO_SETTLE = 1024 };

typedef struct {
    const xm_sparse *parts;
    size_t part_count;
    const uint32_t *position; /* loose entries, which come after the parts */
    const double *value;
    size_t loose_count;
    size_t words;
    xm_combine_rule rule;
} combination;

XM_INLINE void apply(xm_sparse *vector, const uint32_t *before, xm_combine_rule rule,
                     size_t position, double value)
{
    uint64_t lower = vector->bits[position / 64] & (((uint64_t)1 << position % 64) - 1);
    double *slot = &vector->values[before[position / 64] + (size_t)__builtin_popcountll(lower)];
    if (rule == XM_COMBINE_MAX)
        *slot = XM_MAX(*slot, value);
    else
        *slot += rule == XM_COMBINE_COUNT ? 1 : value;
}

XM_VECTORISED(combine_values, (const combination *job, xm_sparse *vector), (job, vector))
{
    uint32_t *before = xm_alloc(job->words + 1, sizeof *before);
    for (size_t word = 0; word < job->words; word++)
        before[word + 1] = before[word] + (uint32_t)__builtin_popcountll(vector->bits[word]);
    vector->values = xm_resize(NULL, vector->count, sizeof(double));
    for (size_t i = 0; i < vector->count; i++)
        vector->values[i] = job->rule == XM_COMBINE_MAX ? -INFINITY : 0;
    for (size_t part = 0; part < job->part_count; part++) {
        XM_FOR_ENTRIES (entry, &job->parts[part])
            apply(vector, before, job->rule, entry.position, entry.value);
    }
    for (size_t i = 0; i < job->loose_count; i++)
        apply(vector, before, job->rule, job->position[i], job->value[i]);
    free(before);
}

static xm_sparse combine(combination job, size_t length)
{
    xm_sparse vector = xm_sparse_make(length);
    job.words = xm_sparse_words(length);
    for (size_t part = 0; part < job.part_count; part++) {
        for (size_t word = 0; word < job.words; word++)
            vector.bits[word] |= job.parts[part].bits[word];
    }
    for (size_t i = 0; i < job.loose_count; i++)
        xm_set_bit(vector.bits, job.position[i]);
    xm_sparse_recount(&vector, length);
    if (job.rule != XM_COMBINE_ANY)
        combine_values(&job, &vector);
    return vector;
}

xm_sparse xm_sparse_combine(const xm_sparse *parts, size_t count, size_t length,
                            xm_combine_rule rule)
{
    return combine((combination){.parts = parts, .part_count = count, .rule = rule}, length);
}

static void settle(xm_accumulator *sum, size_t length, xm_combine_rule rule)
{
    combination job = {&sum->settled, 1, sum->position, sum->value, sum->waiting, .rule = rule};
    xm_sparse settled = combine(job, length);
    xm_sparse_free(&sum->settled);
    sum->settled = settled;
    sum->waiting = 0;
}

void xm_accumulator_add(xm_accumulator *sum, size_t length, xm_combine_rule rule, uint32_t position,
                        double value)
{
    if (sum->waiting == sum->capacity) {
        if (sum->waiting >= XM_MAX(FEWEST_TO_SETTLE, sum->settled.count / 2)) {
            settle(sum, length, rule);
        } else {
            XM_RESERVE(sum->position, sum->capacity, sum->waiting + 1);
            sum->value = xm_resize(sum->value, sum->capacity, sizeof *sum->value);
        }
    }
    sum->position[sum->waiting] = position;
    sum->value[sum->waiting++] = value;
}

xm_sparse xm_accumulator_finish(xm_accumulator *sum, size_t length, xm_combine_rule rule)
{
    if (sum->waiting > 0)
        settle(sum, length, rule);
    else
        xm_sparse_recount(&sum->settled, length);
    xm_sparse vector = sum->settled;
    sum->settled = (xm_sparse){0};
    xm_accumulator_free(sum);
    return vector;
}

void xm_accumulator_free(xm_accumulator *sum)
{
    xm_sparse_free(&sum->settled);
    free(sum->position);
    free(sum->value);
    *sum = (xm_accumulator){0};
}

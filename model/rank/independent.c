#include <math.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"
#include "model/rank/averages.h"
#include "model/rank/pooling.h"

enum { SIGNATURES_PER_TASK = 32 };

typedef struct {
    xm_pool pool;
    const xm_activities *fit;
    xm_lists groups; /* their samples */
    const xm_contrast *contrasts;
    size_t count;
    xm_effect *effect;
} averaging;

/* An error of 0 marks a column without variation, which counts only if its group has no other. */
static void average_groups(const averaging *job, size_t signature, xm_estimate *members,
                           xm_estimate *average)
{
    size_t samples = job->fit->samples;
    const double *activity = job->fit->activity + signature * samples;
    const double *se = job->fit->se + signature * samples;
    for (size_t group = 0; group < job->groups.count; group++) {
        size_t count = 0;
        XM_FOR_LIST (s, &job->groups, group) {
            average[group] = members[count] = (xm_estimate){activity[*s], se[*s] * se[*s]};
            count += members[count].variance != 0;
        }
        if (count == 1)
            average[group] = members[0];
        else if (count > 1)
            average[group] = job->pool == XM_POOL_BAYES ? xm_average_with_spread(members, count)
                                                        : xm_average_weighted(members, count);
    }
}

static xm_effect effect_of(const xm_contrast *contrast, const xm_estimate *average)
{
    double value = 0;
    double variance = 0;
    for (const xm_term *term = contrast->term; term < contrast->term + contrast->count; term++) {
        value += term->weight * average[term->level].value;
        variance += term->weight * term->weight * average[term->level].variance;
    }
    return (xm_effect){value, sqrt(variance), variance == 0 ? 0 : value / sqrt(variance)};
}

static void pool_signatures(void *context, size_t from, size_t to)
{
    const averaging *job = context;
    xm_estimate *members = xm_alloc(job->fit->samples, sizeof *members);
    xm_estimate *average = xm_alloc(job->groups.count, sizeof *average);
    for (size_t j = from; j < to; j++) {
        average_groups(job, j, members, average);
        for (size_t i = 0; i < job->count; i++)
            job->effect[j * job->count + i] = effect_of(&job->contrasts[i], average);
    }
    free(members);
    free(average);
}

void xm_pool_independent(xm_pool pool, const xm_activities *fit, xm_partition groups,
                         const xm_contrast *contrasts, size_t count, xm_effect *effect)
{
    averaging job = {pool,      fit,   xm_partition_members(groups, fit->samples),
                     contrasts, count, effect};
    xm_parallel_ranges(fit->signatures, SIGNATURES_PER_TASK, pool_signatures, &job);
    xm_lists_free(&job.groups);
}

static void standardise(double *activity, double *se, const uint32_t *members, size_t count)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += activity[members[i]];
    mean /= (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        activity[members[i]] -= mean;
        squares += activity[members[i]] * activity[members[i]];
    }
    double scale = squares > 0 ? sqrt((double)(count - 1) / squares) : 1;
    for (size_t i = 0; i < count; i++) {
        activity[members[i]] *= scale;
        se[members[i]] *= scale;
    }
}

void xm_standardise_batches(double *activity, double *se, size_t signatures, size_t samples,
                            xm_partition batches)
{
    xm_lists members = xm_partition_members(batches, samples);
    for (size_t row = 0; row < signatures * samples; row += samples) {
        for (size_t batch = 0; batch < batches.count; batch++)
            standardise(activity + row, se + row, xm_list(&members, batch),
                        xm_list_length(&members, batch));
    }
    xm_lists_free(&members);
}

#include "model/expression/summary.h"

#include <math.h>

#include "libcommon/base/parallel.h"

typedef struct {
    xm_signal signal;
    const xm_probe_sets *sets;
    const size_t *row;
    double *means;
} summary_job;

static void summarise_sets(void *context, size_t from, size_t to)
{
    const summary_job *job = context;
    const xm_probe_sets *sets = job->sets;
    size_t width = job->signal.columns;
    for (size_t set = from; set < to; set++) {
        double *mean = job->means + set * width;
        double total = 0;
        XM_FOR_LIST (member, &sets->members, set) {
            size_t probe = *member;
            if (job->row[probe] == XM_NONE)
                continue;
            const double *values = job->signal.values + job->row[probe] * width;
            double weight = sets->weight[probe];
            for (size_t column = 0; column < width; column++)
                mean[column] += weight * values[column];
            total += weight;
        }
        for (size_t column = 0; column < width; column++)
            mean[column] = total > 0 ? mean[column] / total : NAN;
    }
}

double *xm_summarise_probes(xm_signal signal, const xm_probe_sets *sets, const size_t *row)
{
    summary_job job = {signal, sets, row,
                       xm_alloc(sets->rows.count, signal.columns * sizeof(double))};
    xm_parallel_ranges(sets->rows.count, 512, summarise_sets, &job);
    return job.means;
}

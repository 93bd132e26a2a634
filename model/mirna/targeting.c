#include "model/mirna/targeting.h"

#include <stdatomic.h>
#include <string.h>

#include "libcommon/base/memory.h"
#include "libcommon/base/parallel.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct {
    const xm_targeting_input *input;
    size_t *first_site; /* per family, and one more */
    double *members;    /* per row, its number of transcripts */
    xm_sparse *column;
    atomic_size_t repeats;
} targeting_job;

static void group_sites(targeting_job *job)
{
    const xm_targeting_input *input = job->input;
    for (size_t i = 0; i < input->sites; i++)
        job->first_site[input->site[i].family + 1]++;
    for (size_t family = 0; family < input->families; family++)
        job->first_site[family + 1] += job->first_site[family];
    size_t *next = xm_duplicate(job->first_site, input->families, sizeof *next);
    xm_mirna_site *mixed = xm_duplicate(input->site, input->sites, sizeof *mixed);
    for (size_t i = 0; i < input->sites; i++)
        input->site[next[mixed[i].family]++] = mixed[i];
    free(mixed);
    free(next);
}

/* The best of a repeated site comes first. */
static int compare_sites(const void *left, const void *right)
{
    const xm_mirna_site *a = left, *b = right;
    if (a->transcript != b->transcript)
        return COMPARE(a->transcript, b->transcript);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->pct, a->pct);
}

static void score_family(void *context, size_t family, size_t worker)
{
    (void)worker;
    targeting_job *job = context;
    const xm_targeting_input *input = job->input;
    xm_mirna_site *site = input->site + job->first_site[family];
    size_t count = job->first_site[family + 1] - job->first_site[family];
    if (count == 0)
        return;
    qsort(site, count, sizeof *site, compare_sites);
    double *mean = xm_alloc(input->rows, sizeof *mean);
    for (size_t i = 0; i < count;) {
        size_t transcript = site[i].transcript;
        double targeted = site[i++].pct;
        for (; i < count && site[i].transcript == transcript; i++) {
            if (site[i].start >= 0 && site[i].start == site[i - 1].start)
                job->repeats++;
            else
                targeted += (1 - targeted) * site[i].pct;
        }
        XM_FOR_LIST (row, input->rows_of, transcript)
            mean[*row] += targeted / job->members[*row];
    }
    job->column[family] = xm_sparse_from_dense(mean, input->rows);
    free(mean);
}

xm_sparse *xm_targeting(const xm_targeting_input *input, size_t *repeats)
{
    targeting_job job = {.input = input,
                         .first_site = xm_alloc(input->families + 1, sizeof(size_t)),
                         .members = xm_alloc(input->rows, sizeof(double)),
                         .column = xm_alloc(input->families, sizeof(xm_sparse))};
    for (size_t transcript = 0; transcript < input->rows_of->count; transcript++) {
        XM_FOR_LIST (row, input->rows_of, transcript)
            job.members[*row]++;
    }
    group_sites(&job);
    xm_parallel_for(input->families, score_family, &job);
    *repeats += job.repeats;
    free(job.first_site);
    free(job.members);
    return job.column;
}

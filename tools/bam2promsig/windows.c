/* cage and chip: 5' ends or fragments in a window per promoter. */
#include "libcommon/base/parallel.h"
#include "model/reads/signal.h"
#include "tools/bam2promsig/assays.h"

typedef struct {
    size_t promoter;
    double weight;
} hit;

typedef struct {
    hit *hit;
    size_t count, capacity;
    char padding[SLOT_PADDING];
} hit_list;

typedef struct {
    file_pass *pass;
    double *column;
    hit_list *hits; /* per worker; added in file order, so that fractions sum the same every time */
} window_job;

static xm_span fragment_of(const options *opt, const xm_read *read)
{
    xm_span span = read->fragment;
    if (span.end - span.start >= opt->extend || (read->flags & BAM_FPROPER_PAIR))
        return span;
    if (read->strand == '+')
        span.end = span.start + opt->extend;
    else if (read->strand == '-')
        span.start = span.end - opt->extend;
    return span;
}

static void visit(void *context, const xm_read *read, size_t worker)
{
    const window_job *job = context;
    const options *opt = job->pass->opt;
    const target_set *targets = job->pass->targets;
    pass_slot *slot = &job->pass->slot[worker];
    if (!pass_admit(opt, slot, read))
        return;
    xm_span span;
    char other_strand = 0;
    if (opt->assay == ASSAY_CAGE) {
        span.start = pass_tag_start(slot, read);
        span.end = span.start + 1;
        other_strand = read->strand == '+' ? '-' : '+';
    } else {
        span = fragment_of(opt, read);
    }

    double weight = weight_of(opt, read);
    hit_list *hits = &job->hits[worker];
    fate result = read->chromosome < targets->chromosomes->count ? ELSEWHERE : OTHER_CHROMOSOME;
    xm_overlaps search =
        xm_overlaps_find(&targets->windows, read->chromosome, span.start, span.end);
    for (size_t promoter; xm_overlaps_next(&search, &promoter);) {
        if (other_strand && targets->promoters.interval[promoter].strand == other_strand) {
            result = result == COUNTED ? COUNTED : OTHER_STRAND;
            continue;
        }
        XM_RESERVE(hits->hit, hits->capacity, hits->count + 1);
        hits->hit[hits->count++] = (hit){promoter, weight};
        result = COUNTED;
    }
    slot->account.reads[result] += read->count;
    slot->account.fragments += weight;
}

static void merge(void *context, size_t worker)
{
    const window_job *job = context;
    hit_list *hits = &job->hits[worker];
    for (size_t i = 0; i < hits->count; i++)
        job->column[hits->hit[i].promoter] += hits->hit[i].weight;
    hits->count = 0;
    account_move(&job->pass->slot[worker].account, &job->pass->account);
}

static void take_logs(file_pass *pass, double *column)
{
    double genome = pass->opt->genome_size;
    if (genome == NOT_GIVEN)
        genome = pass->facts.genome_length > 0 ? pass->facts.genome_length : pass_reach(pass);
    xm_buffer_printf(&pass->remarks, "; the prior spreads %.15g fragments over %.15g bases",
                     pass->account.fragments, genome);
    xm_log_with_uniform_prior(column, pass->targets->width,
                              pass->targets->promoters.labels.names.count, pass->account.fragments,
                              genome);
}

int count_in_windows(file_pass *pass, double *column, xm_error *err)
{
    window_job job = {pass, column, xm_alloc(xm_threads(), sizeof *job.hits)};
    int status =
        pass_run(pass, (xm_read_sink){.visit = visit, .merge = merge, .context = &job}, err);
    for (size_t worker = 0; worker < xm_threads(); worker++)
        free(job.hits[worker].hit);
    free(job.hits);
    if (status < 0)
        return -1;
    const double *reads = pass->account.reads;
    if (reads[COUNTED] == 0)
        return pass_fail_empty(pass, err);
    if (reads[OTHER_STRAND] > reads[COUNTED])
        xm_buffer_string(&pass->doubts, "most 5' ends in promoters lie on the other strand; check "
                                        "that read 1 starts at the cap");
    if (pass->opt->assay == ASSAY_CHIP && !pass->opt->counts)
        take_logs(pass, column);
    return 0;
}

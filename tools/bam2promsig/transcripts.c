/* rna: fragments shared among the transcripts that they fit, and summed per promoter. */
#include <math.h>

#include "libcommon/base/parallel.h"
#include "model/reads/mates.h"
#include "model/reads/signal.h"
#include "tools/bam2promsig/assays.h"

/* Between this share of agreeing fragments and the one that counts as stranded, a library is
 * neither clearly stranded nor clearly not. */
static const double DOUBTFUL_SHARE = 0.65;
enum { FRAGMENTS_TO_DOUBT = 1000 };

typedef struct {
    xm_mate read; /* its fits follow those of the read before */
    uint64_t pair;
    bool has_mate;
} fitted_read;

typedef struct {
    fitted_read *read;
    size_t count, capacity;
    xm_isoform_fits fits;
    char padding[SLOT_PADDING];
} fitted_batch;

typedef struct {
    file_pass *pass;
    fitted_batch *batch; /* per worker */
    xm_mates mates;
    xm_isoform_weights weights;
} transcript_job;

static void visit(void *context, const xm_read *read, size_t worker)
{
    const transcript_job *job = context;
    const options *opt = job->pass->opt;
    const target_set *targets = job->pass->targets;
    pass_slot *slot = &job->pass->slot[worker];
    bool has_mate = !(read->flags & BAM_FUNMAP) && xm_read_has_mapped_mate(read) &&
                    !is_further_alignment(opt, read);
    if (has_mate)
        pass_see(slot, read);
    else if (!pass_admit(opt, slot, read))
        return;

    fate verdict = filter_read(opt, read);
    if (verdict == COUNTED && read->chromosome >= targets->chromosomes->count)
        verdict = OTHER_CHROMOSOME;
    fitted_batch *batch = &job->batch[worker];
    size_t before = batch->fits.count;
    xm_isoforms_fit(targets->isoforms, read, &batch->fits);
    XM_RESERVE(batch->read, batch->capacity, batch->count + 1);
    batch->read[batch->count++] = (fitted_read){{.fits = batch->fits.count - before,
                                                 .weight = weight_of(opt, read),
                                                 .verdict = (int)verdict,
                                                 .is_second = xm_read_is_second(read)},
                                                read->pair,
                                                has_mate};
}

static void add_fragment(transcript_job *job, const xm_mate *read)
{
    /* Those that fit are moved on from here once the stranding is known. */
    job->pass->account.reads[read->verdict == COUNTED ? ELSEWHERE : read->verdict]++;
    if (read->verdict == COUNTED && read->fits > 0)
        xm_isoforms_add(&job->weights, read->fit, read->fits, read->weight);
}

static void add_mate(transcript_job *job, uint64_t pair, xm_mate *read)
{
    xm_mate *waiting = xm_mates_meet(&job->mates, pair, read);
    if (!waiting)
        return;
    if (waiting->is_second == read->is_second) {
        /* Two fragments share a name; the earlier one's mate is taken to be absent. */
        add_fragment(job, waiting);
        xm_mates_meet(&job->mates, pair, read);
        return;
    }
    xm_mate *first = read->is_second ? waiting : read;
    const xm_mate *second = read->is_second ? read : waiting;
    first->fits =
        xm_isoforms_shared(&job->weights, first->fit, first->fits, second->fit, second->fits);
    add_fragment(job, first);
    job->pass->account.reads[OTHER_MATE]++;
}

static void merge(void *context, size_t worker)
{
    transcript_job *job = context;
    fitted_batch *batch = &job->batch[worker];
    size_t used = 0;
    for (size_t i = 0; i < batch->count; i++) {
        fitted_read *next = &batch->read[i];
        next->read.fit = next->read.fits > 0 ? batch->fits.fit + used : NULL;
        used += next->read.fits;
        if (next->has_mate)
            add_mate(job, next->pair, &next->read);
        else
            add_fragment(job, &next->read);
    }
    batch->count = batch->fits.count = 0;
    account_move(&job->pass->slot[worker].account, &job->pass->account);
}

static void add_lone_mates(transcript_job *job)
{
    size_t alone = 0;
    size_t cursor = 0;
    for (const xm_mate *read; (read = xm_mates_next_alone(&job->mates, &cursor)); alone++)
        add_fragment(job, read);
    if (alone > 0)
        xm_buffer_printf(&job->pass->remarks, "; %zu reads whose mate is absent stood alone",
                         alone);
}

static xm_stranding choose_stranding(file_pass *pass, const xm_isoform_weights *weights)
{
    xm_stranding inferred =
        xm_stranding_infer(weights->telling[XM_FORWARD], weights->telling[XM_REVERSE]);
    bool given = pass->opt->strand != XM_STRANDING_AUTO;
    xm_stranding chosen = given ? (xm_stranding)pass->opt->strand : inferred;
    double share = xm_isoforms_forward_share(weights);
    xm_buffer_printf(&pass->remarks, "; library %s as %s", given ? "given" : "inferred",
                     xm_strandings[chosen]);
    if (!isnan(share))
        xm_buffer_printf(&pass->remarks, " (%.1f%% forward)", 100 * share);

    bool many = weights->telling[XM_FORWARD] + weights->telling[XM_REVERSE] >= FRAGMENTS_TO_DOUBT;
    if (many && chosen != XM_UNSTRANDED && chosen != inferred)
        xm_buffer_printf(&pass->doubts, "the library looks %s, not %s; check --strand",
                         xm_strandings[inferred], xm_strandings[chosen]);
    else if (many && !given && inferred == XM_UNSTRANDED && fmax(share, 1 - share) > DOUBTFUL_SHARE)
        xm_buffer_printf(&pass->doubts,
                         "%.1f%% of fragments lie forward, which is neither stranded nor "
                         "unstranded; give --strand if you know the library",
                         100 * share);
    return chosen;
}

static int sum_per_promoter(file_pass *pass, const xm_isoform_weights *weights, double *column,
                            xm_error *err)
{
    const options *opt = pass->opt;
    const target_set *targets = pass->targets;
    xm_stranding stranding = choose_stranding(pass, weights);
    double *reads = pass->account.reads;
    reads[COUNTED] = weights->fragments[stranding];
    reads[OTHER_STRAND] = weights->fragments[XM_UNSTRANDED] - reads[COUNTED];
    reads[ELSEWHERE] -= weights->fragments[XM_UNSTRANDED];

    double total = 0;
    for (const promoter_link *link = targets->link; link < targets->link + targets->links; link++) {
        double weight = weights->weight[link->transcript][stranding];
        int64_t length = opt->counts ? 1 : targets->annotation.transcript[link->transcript].length;
        column[link->promoter] += weight / (double)XM_MAX(length, 1);
        total += weight;
    }
    if (total == 0)
        return pass_fail_empty(pass, err);
    xm_buffer_printf(&pass->remarks, "; the promoters' transcripts hold %.0f fragments", total);
    if (!opt->counts) {
        xm_log_tpm(column, targets->promoters.labels.names.count, opt->pseudocount);
        xm_buffer_printf(&pass->remarks, ", written as log2(TPM + %g)", opt->pseudocount);
    }
    return 0;
}

int count_in_transcripts(file_pass *pass, double *column, xm_error *err)
{
    transcript_job job = {.pass = pass,
                          .batch = xm_alloc(xm_threads(), sizeof *job.batch),
                          .weights = xm_isoform_weights_make(pass->targets->annotation.count)};
    int status =
        pass_run(pass, (xm_read_sink){.visit = visit, .merge = merge, .context = &job}, err);
    if (status == 0) {
        add_lone_mates(&job);
        status = sum_per_promoter(pass, &job.weights, column, err);
    }
    for (size_t worker = 0; worker < xm_threads(); worker++) {
        free(job.batch[worker].read);
        free(job.batch[worker].fits.fit);
    }
    free(job.batch);
    xm_mates_free(&job.mates);
    xm_isoform_weights_free(&job.weights);
    return status;
}

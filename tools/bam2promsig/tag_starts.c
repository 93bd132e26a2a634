/* cage with --to-ctss: 5' ends per base and strand. */
#include "libcommon/base/parallel.h"
#include "libcommon/io/output.h"
#include "model/promoters/tags.h"
#include "tools/bam2promsig/assays.h"

/* Tags are pooled this often, so that memory follows the sites and not the reads. */
enum { TAGS_PER_POOLING = 1 << 21, SITES_PER_TASK = 4096 };

typedef struct {
    size_t chromosome;
    int64_t position;
    double weight;
    char strand;
} tag;

typedef struct {
    tag *tag;
    size_t count, capacity;
    char padding[SLOT_PADDING];
} tag_list;

typedef struct {
    file_pass pass;
    xm_chromosomes chromosomes;
    tag_list *tags; /* per worker */
    xm_tag_pool pool;
    size_t unpooled;
} tag_job;

static void visit(void *context, const xm_read *read, size_t worker)
{
    const tag_job *job = context;
    pass_slot *slot = &job->pass.slot[worker];
    if (!pass_admit(job->pass.opt, slot, read))
        return;
    tag_list *tags = &job->tags[worker];
    XM_RESERVE(tags->tag, tags->capacity, tags->count + 1);
    tags->tag[tags->count++] = (tag){read->chromosome, pass_tag_start(slot, read),
                                     weight_of(job->pass.opt, read), read->strand};
    slot->account.reads[COUNTED] += read->count;
}

static void merge(void *context, size_t worker)
{
    tag_job *job = context;
    tag_list *tags = &job->tags[worker];
    for (size_t i = 0; i < tags->count; i++) {
        tag next = tags->tag[i];
        xm_tags_add(&job->pool, next.chromosome, next.strand, next.position, next.weight);
        if (++job->unpooled % TAGS_PER_POOLING == 0)
            xm_tags_end_library(&job->pool, 0);
    }
    tags->count = 0;
    account_move(&job->pass.slot[worker].account, &job->pass.account);
}

static int pool_sample(const options *opt, const char *name, const char *path, tag_job *job,
                       xm_error *err)
{
    file_pass *pass = &job->pass;
    *pass = (file_pass){.opt = opt, .path = path, .chromosomes = &job->chromosomes};
    int status =
        pass_run(pass, (xm_read_sink){.visit = visit, .merge = merge, .context = job}, err);
    if (status == 0 && pass->account.reads[COUNTED] == 0)
        status = pass_fail_empty(pass, err);
    if (status == 0)
        pass_report(pass, name);
    pass_free(pass);
    return status;
}

typedef struct {
    int layout;
    char **chromosome; /* sorted */
    xm_interval *base;
    double *count;
    size_t *order;
} site_table;

static void print_site(const void *context, size_t item, xm_buffer *text)
{
    const site_table *sites = context;
    xm_interval base = sites->base[sites->order[item]];
    xm_buffer_string(text, sites->chromosome[base.chromosome]);
    xm_buffer_char(text, '\t');
    if (sites->layout == CTSS_BED) {
        xm_buffer_integer(text, base.start);
        xm_buffer_char(text, '\t');
    }
    xm_buffer_integer(text, base.end);
    xm_buffer_string(text, sites->layout == CTSS_BED ? "\t.\t"
                           : base.strand == '+'      ? "\t+\t"
                                                     : "\t-\t");
    xm_buffer_number(text, sites->count[sites->order[item]]);
    xm_buffer_string(text, sites->layout != CTSS_BED ? "\n"
                           : base.strand == '+'      ? "\t+\n"
                                                     : "\t-\n");
}

/* In the order of sort -k1,1 -k2,2n, which bedtools and tabix expect. */
static void sort_sites(const xm_names *chromosomes, site_table *sites, size_t count)
{
    size_t *by_name = xm_names_order(chromosomes);
    sites->chromosome = xm_alloc(chromosomes->count, sizeof(char *));
    uint32_t *rank = xm_alloc(chromosomes->count, sizeof *rank);
    for (size_t i = 0; i < chromosomes->count; i++) {
        sites->chromosome[i] = chromosomes->name[by_name[i]];
        rank[by_name[i]] = (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++)
        sites->base[i].chromosome = rank[sites->base[i].chromosome];
    free(by_name);
    free(rank);
    sites->order = xm_intervals_order(sites->base, count);
}

static int write_sites(const options *opt, tag_job *job, xm_error *err)
{
    xm_output *out = xm_output_open(opt->arguments.output, err);
    if (!out)
        return -1;
    site_table sites = {.layout = opt->to_ctss};
    xm_tags_end_library(&job->pool, 0);
    size_t count = xm_tags_sites(&job->pool, 1, &sites.base, &sites.count);
    xm_tags_free(&job->pool);
    sort_sites(&job->chromosomes.names, &sites, count);
    xm_output_items(out, count, SITES_PER_TASK, print_site, &sites);
    free(sites.chromosome);
    free(sites.base);
    free(sites.count);
    free(sites.order);
    return xm_output_close(out, err);
}

int write_tag_starts(const options *opt, const sample_list *samples, xm_error *err)
{
    tag_job job = {.tags = xm_alloc(xm_threads(), sizeof *job.tags)};
    int status = 0;
    for (size_t i = 0; status == 0 && i < samples->names.count; i++)
        status = pool_sample(opt, samples->names.name[i], samples->path[i], &job, err);
    if (status == 0)
        status = write_sites(opt, &job, err);
    for (size_t worker = 0; worker < xm_threads(); worker++)
        free(job.tags[worker].tag);
    free(job.tags);
    xm_tags_free(&job.pool);
    xm_chromosomes_free(&job.chromosomes);
    return status;
}

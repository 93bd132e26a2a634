/* One pass over one file: what every assay keeps track of. */
#ifndef BAM2PROMSIG_PASS_H
#define BAM2PROMSIG_PASS_H

#include "tools/bam2promsig/account.h"
#include "tools/bam2promsig/targets.h"

/* Keeps the threads' neighbouring slots off one cache line. */
#define SLOT_PADDING 128

typedef struct {
    account account; /* of the batch in hand */
    int64_t *reach;  /* per chromosome, the furthest end of a mapped read */
    size_t chromosomes;
    char padding[SLOT_PADDING];
} pass_slot;

typedef struct {
    const options *opt;
    const target_set *targets; /* NULL when tag starts are written */
    const char *path;
    xm_chromosomes *chromosomes; /* starts with those of the targets */
    pass_slot *slot;             /* per worker */
    account account;
    xm_readfile_facts facts;
    xm_buffer remarks; /* for the sample's note */
    xm_buffer doubts;  /* for a warning */
} file_pass;

/* Reads the file into the sink, of which only the callbacks and context need be set. */
XM_MUST_CHECK int pass_run(file_pass *pass, xm_read_sink sink, xm_error *err);

void pass_add_chromosomes(pass_slot *slot, size_t chromosome);

/* Call for every read. */
static inline void pass_see(pass_slot *slot, const xm_read *read)
{
    if (read->flags & BAM_FUNMAP)
        return;
    if (read->chromosome >= slot->chromosomes)
        pass_add_chromosomes(slot, read->chromosome);
    slot->reach[read->chromosome] = XM_MAX(slot->reach[read->chromosome], read->fragment.end);
}

/* For an assay in which one read stands for its fragment: false, with the read accounted for, if it
 * does not count. */
static inline bool pass_admit(const options *opt, pass_slot *slot, const xm_read *read)
{
    pass_see(slot, read);
    fate verdict = is_further_alignment(opt, read)  ? FURTHER_ALIGNMENT
                   : stands_for_fragment(opt, read) ? filter_read(opt, read)
                                                    : OTHER_MATE;
    if (verdict != COUNTED)
        slot->account.reads[verdict] += read->count;
    return verdict == COUNTED;
}

/* The position of an admitted CAGE read's 5' end. */
static inline int64_t pass_tag_start(pass_slot *slot, const xm_read *read)
{
    bool moved = read->has_extra_g && read->span.end - read->span.start > 1;
    slot->account.clipped += read->clipped > 0;
    slot->account.moved += moved;
    return read->strand == '-' ? read->span.end - 1 - moved : read->span.start + moved;
}

/* The sum over chromosomes of how far the reads reach. */
double pass_reach(const file_pass *pass);

/* Says what became of the reads, with the chromosomes of both sides. Returns -1. */
int pass_fail_empty(const file_pass *pass, xm_error *err);

/* Prints the account under the sample's name. */
void pass_report(const file_pass *pass, const char *sample);

void pass_free(file_pass *pass);

#endif

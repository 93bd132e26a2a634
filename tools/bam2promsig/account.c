#include "tools/bam2promsig/account.h"

void account_move(account *part, account *whole)
{
    for (size_t i = 0; i < FATES; i++)
        whole->reads[i] += part->reads[i];
    whole->fragments += part->fragments;
    whole->clipped += part->clipped;
    whole->moved += part->moved;
    *part = (account){0};
}

static void describe_fate(const options *opt, fate kind, xm_buffer *text)
{
    static const char *const words[FATES] = {
        [ELSEWHERE] = "outside the promoters",
        [OTHER_STRAND] = "on the other strand",
        [OTHER_CHROMOSOME] = "on other chromosomes",
        [OTHER_MATE] = "mates, which their pair's other read stands for",
        [FURTHER_ALIGNMENT] = "secondary or supplementary",
        [UNMAPPED] = "unmapped",
        [FAILED_CHECKS] = "flagged as failing quality checks",
        [MULTIMAPPER] = "multi-mappers",
        [LOW_QUALITY] = "below MAPQ",
        [DUPLICATE] = "duplicates",
        [CLIPPED] = "clipped by more than",
    };
    bool unfit = kind == ELSEWHERE && opt->assay == ASSAY_RNA;
    xm_buffer_string(text, unfit ? "fit no transcript" : words[kind]);
    if (kind == LOW_QUALITY || kind == CLIPPED)
        xm_buffer_printf(text, " %lld",
                         (long long)(kind == CLIPPED ? opt->max_clip : opt->min_mapq));
}

void account_describe(const options *opt, const account *reads, xm_buffer *text)
{
    double total = 0;
    for (size_t i = 0; i < FATES; i++)
        total += reads->reads[i];
    double fragments = total - reads->reads[OTHER_MATE] - reads->reads[FURTHER_ALIGNMENT];
    xm_buffer_printf(text, "%.15g reads: %.15g counted", total, reads->reads[COUNTED]);
    if (fragments > 0)
        xm_buffer_printf(text, " (%.1f%% of fragments)", 100 * reads->reads[COUNTED] / fragments);
    for (fate kind = COUNTED + 1; kind < FATES; kind++) {
        if (reads->reads[kind] == 0)
            continue;
        xm_buffer_printf(text, "; %.15g ", reads->reads[kind]);
        describe_fate(opt, kind, text);
    }
}

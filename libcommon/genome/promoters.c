#include "libcommon/genome/promoters.h"

#include <math.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"
#include "libcommon/genome/bed.h"
#include "libcommon/table/records.h"

bool xm_promoters_add(xm_promoters *promoters, const char *name, const char *chromosome,
                      xm_interval interval, double score, const char *gene)
{
    xm_labels *labels = &promoters->labels;
    size_t index = labels->names.count;
    if (!xm_names_add_new(&labels->names, name))
        return false;
    if (index == promoters->capacity) {
        XM_RESERVE(promoters->interval, promoters->capacity, index + 1);
        promoters->score = xm_resize(promoters->score, promoters->capacity, sizeof(double));
    }
    interval.chromosome = (uint32_t)xm_chromosomes_add(&promoters->chromosomes, chromosome);
    promoters->interval[index] = interval;
    promoters->score[index] = score;
    if (*gene)
        xm_labels_set(labels, index, xm_labels_add_field(labels, "gene"), gene);
    return true;
}

static bool is_unset(const char *text)
{
    return strcmp(text, ".") == 0 || xm_is_missing(text);
}

static int add_record(xm_promoters *promoters, const xm_records *in, xm_error *err)
{
    const xm_fields *row = &in->row;
    size_t line = xm_text_line_number(in->text);
    xm_interval interval = {0};
    double score = 0;
    if (xm_bed_span(row, promoters->file, line, &interval, err) < 0 ||
        xm_bed_strand(row, promoters->file, line, &interval, err) < 0 ||
        (!is_unset(xm_field(row, 4)) && xm_records_number(in, 4, &score, err) < 0))
        return -1;
    if (promoters->labels.names.count == XM_MAX_ROWS)
        return xm_records_fail(in, err, "more promoters than the limit of %zu", XM_MAX_ROWS);

    double number;
    const char *gene = xm_field(row, 6);
    if (xm_number_parse(gene, &number) || is_unset(gene))
        gene = "";
    const char *name = xm_field(row, 3);
    char *made_name = NULL;
    if (*name == '\0' || strcmp(name, ".") == 0)
        name = made_name = xm_format("%s:%lld-%lld", row->field[0], (long long)interval.start,
                                     (long long)interval.end);
    int status = 0;
    if (!xm_promoters_add(promoters, name, row->field[0], interval, score, gene))
        status =
            xm_records_fail(in, err, "the name '%s' is used before; names must be unique", name);
    free(made_name);
    return status;
}

int xm_promoters_read(const char *path, xm_promoters *out, xm_error *err)
{
    xm_records in;
    xm_promoters promoters = {0};
    int status = xm_records_open(&in, path, err);
    if (status == 0)
        promoters.file = xm_strdup(xm_text_name(in.text));
    while (status == 0 && (status = xm_records_next(&in, err)) > 0) {
        bool skipped = xm_bed_is_void(&in.row) ||
                       (promoters.labels.names.count == 0 && xm_bed_is_heading(&in.row));
        status = skipped ? 0 : add_record(&promoters, &in, err);
    }
    if (status == 0 && promoters.labels.names.count == 0)
        status = xm_fail(err, "%s: holds no regions; expected BED: chromosome, start, end, name",
                         promoters.file);
    xm_records_close(&in);
    if (status == 0)
        *out = promoters;
    else
        xm_promoters_free(&promoters);
    return status;
}

xm_labels xm_promoters_rows(const xm_promoters *promoters)
{
    const xm_names *names = &promoters->labels.names;
    xm_labels rows = {0};
    size_t locus = xm_labels_add_field(&rows, "locus");
    for (size_t i = 0; i < names->count; i++)
        xm_labels_append(&rows, names->name[i], &promoters->labels, i);

    size_t *order = xm_intervals_order(promoters->interval, names->count);
    size_t leftmost = 0;
    xm_interval run = {0};
    for (size_t i = 0; i < names->count; i++) {
        xm_interval next = promoters->interval[order[i]];
        if (i == 0 || next.chromosome != run.chromosome ||
            next.start - XM_PROMOTER_FLANK >= run.end + XM_PROMOTER_FLANK) {
            leftmost = order[i];
            run = next;
        }
        run.end = XM_MAX(run.end, next.end);
        xm_labels_set(&rows, order[i], locus, names->name[leftmost]);
    }
    free(order);
    return rows;
}

void xm_promoters_free(xm_promoters *promoters)
{
    free(promoters->file);
    xm_labels_free(&promoters->labels);
    xm_chromosomes_free(&promoters->chromosomes);
    free(promoters->interval);
    free(promoters->score);
    *promoters = (xm_promoters){0};
}

#include "libcommon/arrays/design.h"

#include "libcommon/base/accession.h"
#include "libcommon/cli/note.h"

void xm_chip_design_add(xm_chip_design *design, xm_probe probe, size_t target)
{
    XM_RESERVE(design->hit, design->capacity, design->count + 1);
    design->hit[design->count++] = (xm_probe_hit){probe, (uint32_t)target};
}

/* Lists the distinct probes, and returns each hit's index among them. */
static size_t *number_probes(const xm_chip_design *design, xm_probe_sets *sets)
{
    size_t columns = 0;
    size_t rows = 0;
    for (size_t i = 0; i < design->count; i++) {
        columns = XM_MAX(columns, design->hit[i].probe.x + 1U);
        rows = XM_MAX(rows, design->hit[i].probe.y + 1U);
    }
    uint32_t *number = xm_alloc(rows * columns, sizeof *number);
    for (size_t i = 0; i < design->count; i++)
        number[design->hit[i].probe.y * columns + design->hit[i].probe.x] = 1;
    sets->probe = xm_alloc(design->count, sizeof *sets->probe);
    for (size_t y = 0; y < rows; y++) {
        for (size_t x = 0; x < columns; x++) {
            if (!number[y * columns + x])
                continue;
            number[y * columns + x] = (uint32_t)sets->probes;
            sets->probe[sets->probes++] = (xm_probe){(uint16_t)x, (uint16_t)y};
        }
    }
    size_t *index = xm_alloc(design->count, sizeof *index);
    for (size_t i = 0; i < design->count; i++)
        index[i] = number[design->hit[i].probe.y * columns + design->hit[i].probe.x];
    free(number);
    return index;
}

/* Replaces the sets' members by the distinct probes of each row, from `count` pairs. */
static void fill_rows(xm_probe_sets *sets, size_t rows, const size_t *row, const size_t *probe,
                      size_t count)
{
    size_t *end = xm_alloc(rows + 1, sizeof *end);
    size_t *member = xm_alloc(count, sizeof *member);
    for (size_t i = 0; i < count; i++)
        end[row[i] + 1]++;
    for (size_t r = 0; r < rows; r++)
        end[r + 1] += end[r];
    for (size_t i = 0; i < count; i++)
        member[end[row[i]]++] = probe[i];

    size_t *start = xm_alloc(rows + 1, sizeof *start);
    size_t *last_row = xm_alloc(sets->probes, sizeof *last_row); /* plus 1 */
    for (size_t r = 0, i = 0, kept = 0; r < rows; start[++r] = kept) {
        for (; i < end[r]; i++) {
            if (last_row[member[i]] != r + 1)
                member[kept++] = member[i];
            last_row[member[i]] = r + 1;
        }
    }
    free(end);
    free(last_row);
    free(sets->start);
    free(sets->member);
    sets->start = start;
    sets->member = member;
}

static size_t find_stem(xm_names *stems, const char *id, bool add)
{
    char *stem = xm_strndup(id, xm_id_stem_length(id));
    size_t index = add ? xm_names_add(stems, stem) : xm_names_find(stems, stem);
    free(stem);
    return index;
}

static void group_by_promoter(const xm_chip_design *design, const xm_transcript_table *table,
                              const size_t *probe, xm_probe_sets *sets)
{
    xm_names stems = {0};
    size_t *stem = xm_alloc(design->targets.count, sizeof *stem);
    size_t *row = xm_alloc(design->count, sizeof *row);
    for (size_t target = 0; target < design->targets.count; target++)
        stem[target] = find_stem(&stems, design->targets.name[target], true);
    for (size_t i = 0; i < design->count; i++)
        row[i] = stem[design->hit[i].target];
    fill_rows(sets, stems.count, row, probe, design->count);

    size_t *member = NULL;
    size_t count = 0, row_capacity = design->count, member_capacity = 0, unlisted = stems.count;
    bool *listed = xm_alloc(stems.count, sizeof *listed);
    for (const xm_transcript_link *link = table->link; link < table->link + table->count; link++) {
        size_t found = find_stem(&stems, table->transcripts.name[link->transcript], false);
        if (found == XM_NONE)
            continue;
        unlisted -= !listed[found];
        listed[found] = true;
        size_t promoter = xm_names_add(&sets->rows, table->promoters.name[link->promoter]);
        for (size_t i = sets->start[found]; i < sets->start[found + 1]; i++) {
            XM_RESERVE(row, row_capacity, count + 1);
            XM_RESERVE(member, member_capacity, count + 1);
            row[count] = promoter;
            member[count++] = sets->member[i];
        }
    }
    fill_rows(sets, sets->rows.count, row, member, count);
    if (unlisted > 0 && count > 0)
        xm_note("%s: has no promoter for %zu of the %zu targets of the probes", table->file,
                unlisted, stems.count);
    free(listed);
    free(member);
    free(row);
    free(stem);
    xm_names_free(&stems);
}

int xm_chip_design_group(const xm_chip_design *design, const xm_transcript_table *transcripts,
                         xm_probe_sets *sets, xm_error *err)
{
    size_t *probe = number_probes(design, sets);
    size_t *target = xm_alloc(design->count, sizeof *target);
    for (size_t i = 0; i < design->count; i++)
        target[i] = design->hit[i].target;
    fill_rows(sets, design->targets.count, target, probe, design->count);
    free(target);
    sets->weight = xm_alloc(sets->probes, sizeof *sets->weight);
    for (size_t i = 0; i < sets->start[design->targets.count]; i++)
        sets->weight[sets->member[i]]++;
    for (size_t i = 0; i < sets->probes; i++)
        sets->weight[i] = 1 / sets->weight[i];

    if (transcripts)
        group_by_promoter(design, transcripts, probe, sets);
    else
        sets->rows = xm_names_select(&design->targets, NULL, design->targets.count);
    free(probe);
    if (!transcripts || sets->rows.count > 0)
        return 0;
    xm_names_mismatch("transcript", design->file, &design->targets, transcripts->file,
                      &transcripts->transcripts, err);
    return -1;
}

void xm_probe_sets_free(xm_probe_sets *sets)
{
    free(sets->probe);
    free(sets->weight);
    xm_names_free(&sets->rows);
    free(sets->start);
    free(sets->member);
    *sets = (xm_probe_sets){0};
}

void xm_chip_design_free(xm_chip_design *design)
{
    free(design->file);
    free(design->kind);
    xm_names_free(&design->targets);
    free(design->hit);
    *design = (xm_chip_design){0};
}

#include "tools/peaks2sig/scan.h"

#include "libcommon/base/parallel.h"

enum { MOST_CHROMOSOMES_NAMED = 1000, CACHE_LINE = 64 };

typedef struct {
    uint32_t signature; /* in the worker's own numbering */
    uint32_t row;
} hit;

/* A worker numbers signatures as it meets them, so that it needs no lock. */
typedef struct {
    collection met; /* without entries */
    size_t *index;  /* in the file's collection, for the first `admitted` of `met` */
    size_t admitted, index_capacity;
    hit *hit; /* of the current block */
    double *value;
    size_t hits, hit_capacity;
    peak_tally tally;
    xm_fields fields;
    xm_buffer chromosome_name; /* the last one seen */
    size_t chromosome;
    char padding[CACHE_LINE];
} worker_state;

typedef struct {
    const scan_plan *plan;
    size_t number;
    xm_peak_file file;
    char *name; /* of the signature, when the peaks name none */
    collection *into;
    worker_state *worker;
} file_scan;

void tally_pool(peak_tally *sum, const peak_tally *more)
{
    sum->read += more->read;
    sum->weak += more->weak;
    sum->placed += more->placed;
    sum->in_windows += more->in_windows;
    sum->unplaced += more->unplaced;
    for (size_t i = 0; i < more->unplaced_chromosomes.count; i++)
        xm_names_add(&sum->unplaced_chromosomes, more->unplaced_chromosomes.name[i]);
    xm_chance_pool(&sum->chance, &more->chance);
}

static size_t meet_signature(const file_scan *scan, worker_state *worker, const xm_peak *peak)
{
    collection *met = &worker->met;
    size_t known = met->labels.names.count;
    if (!peak->name && known > 0)
        return 0;
    size_t item = xm_names_add(&met->labels.names, peak->name ? peak->name : scan->name);
    if (item == known) {
        const scan_plan *plan = scan->plan;
        sighting seen = {&scan->file, &plan->sources.files, scan->number, peak->name_context};
        collection_start_last(met, describe_last(&met->labels, &plan->known, seen), scan->number);
    }
    return item;
}

static void note_biotypes(signature *of, char *list)
{
    for (const char *biotype; list && *(biotype = strsep(&list, ","));)
        xm_names_add(&of->biotypes, biotype);
}

static size_t find_chromosome(const scan_plan *plan, worker_state *worker, const char *name)
{
    if (strcmp(name, xm_buffer_text(&worker->chromosome_name)) == 0)
        return worker->chromosome;
    worker->chromosome_name.length = 0;
    xm_buffer_string(&worker->chromosome_name, name);
    worker->chromosome = xm_chromosomes_find(&plan->promoters.chromosomes, name);
    xm_names *unplaced = &worker->tally.unplaced_chromosomes;
    if (worker->chromosome == XM_NONE && unplaced->count < MOST_CHROMOSOMES_NAMED)
        xm_names_add(unplaced, name);
    return worker->chromosome;
}

static void find_hits(const scan_plan *plan, worker_state *worker, uint32_t item, xm_interval span,
                      double value)
{
    size_t hits = worker->hits;
    xm_overlaps search =
        xm_overlaps_find(&plan->windows.index, span.chromosome, span.start, span.end);
    for (size_t row; xm_overlaps_next(&search, &row);) {
        double weight = xm_window_weight(&plan->windows, row, span);
        if (hits == worker->hit_capacity) {
            XM_RESERVE(worker->hit, worker->hit_capacity, hits + 1);
            worker->value = xm_resize(worker->value, worker->hit_capacity, sizeof(double));
        }
        worker->hit[hits] = (hit){item, (uint32_t)row};
        worker->value[hits] = weight * value;
        hits += weight > 0;
    }
    worker->tally.in_windows += hits > worker->hits;
    worker->hits = hits;
}

static void take_peak(const file_scan *scan, worker_state *worker, const xm_peak *peak, size_t line)
{
    const scan_plan *plan = scan->plan;
    peak_tally *tally = &worker->tally;
    size_t item = meet_signature(scan, worker, peak);
    signature *of = &worker->met.signature[item];
    tally->read++;
    if (of->verdict == KEPT && peak->score < plan->min_score) {
        tally->weak++;
        return;
    }
    of->peaks++;
    if (of->verdict != KEPT)
        return;
    if (scan->file.non_redundant && *peak->name_context)
        note_biotypes(of, peak->name_context);
    size_t chromosome = find_chromosome(plan, worker, peak->chromosome);
    if (chromosome == XM_NONE) {
        tally->unplaced++;
        return;
    }
    tally->placed++;
    xm_interval span = xm_interval_touched(peak->span);
    span.chromosome = (uint32_t)chromosome;
    xm_chance_add(&tally->chance, plan->usual_windows, span, line);
    find_hits(plan, worker, (uint32_t)item, span, plan->scored ? peak->score : 1);
}

static int parse_block(void *context, xm_block *block, size_t slot, xm_error *err)
{
    const file_scan *scan = context;
    worker_state *worker = &scan->worker[slot];
    worker->hits = 0;
    xm_peak peak;
    int more;
    while ((more = xm_peaks_next(&scan->file, block, &worker->fields, &peak, err)) > 0)
        take_peak(scan, worker, &peak, block->line);
    return more;
}

static void mark_hits(const signature *signatures, const worker_state *worker)
{
    for (size_t i = 0; i < worker->hits; i++) {
        hit at = worker->hit[i];
        xm_set_bit(signatures[worker->index[at.signature]].entries.settled.bits, at.row);
    }
}

static void add_hits(const collection *into, const worker_state *worker)
{
    for (size_t i = 0; i < worker->hits; i++) {
        hit at = worker->hit[i];
        xm_accumulator_add(&into->signature[worker->index[at.signature]].entries, into->rows,
                           into->rule, at.row, worker->value[i]);
    }
}

static int merge_block(void *context, xm_block *block, size_t slot, xm_error *err)
{
    (void)block;
    const file_scan *scan = context;
    worker_state *worker = &scan->worker[slot];
    size_t met = worker->met.labels.names.count;
    XM_RESERVE(worker->index, worker->index_capacity, met);
    for (; worker->admitted < met; worker->admitted++) {
        size_t item = worker->admitted;
        if (collection_admit(scan->into, &worker->met, item, &worker->index[item], err) < 0)
            return -1;
    }
    if (scan->into->rule == XM_COMBINE_ANY)
        mark_hits(scan->into->signature, worker);
    else
        add_hits(scan->into, worker);
    return 0;
}

static char *describe_layout(const xm_peak_file *file)
{
    static const char *const titles[] = {"",      "BED",        "narrowPeak", "broadPeak",
                                         "ReMap", "ChIP-Atlas", "GFF"};
    xm_buffer text = {0};
    xm_buffer_printf(&text, "%s%s; ", titles[file->format],
                     file->non_redundant ? " non-redundant" : "");
    if (file->name == XM_NONE)
        xm_buffer_string(&text, "one signature per file");
    else if (file->attribute)
        xm_buffer_printf(&text, "signatures from the attribute %s", file->attribute);
    else
        xm_buffer_printf(&text, "signatures from column %zu", file->name + 1);
    if (file->score != XM_NONE)
        xm_buffer_printf(&text, "; scores from column %zu (%s)", file->score + 1, file->score_unit);
    if (file->summit == 0)
        xm_buffer_string(&text, "; no summits, so the peaks' middles");
    return xm_buffer_text(&text);
}

static int read_peaks(file_scan *scan, peak_tally *tally, xm_error *err)
{
    scan->worker = xm_alloc(xm_threads(), sizeof *scan->worker);
    int status = xm_text_blocks(scan->file.in.text, parse_block, merge_block, scan, err);
    for (worker_state *worker = scan->worker; worker < scan->worker + xm_threads(); worker++) {
        if (status == 0)
            status = collection_absorb(scan->into, &worker->met, err);
        tally_pool(tally, &worker->tally);
        collection_free(&worker->met);
        xm_names_free(&worker->tally.unplaced_chromosomes);
        xm_fields_free(&worker->fields);
        xm_buffer_free(&worker->chromosome_name);
        free(worker->index);
        free(worker->hit);
        free(worker->value);
    }
    free(scan->worker);
    return status;
}

int scan_file(const scan_plan *plan, size_t file, collection *into, file_report *report,
              xm_error *err)
{
    const peak_sources *sources = &plan->sources;
    file_scan scan = {plan, file, .name = sources_signature_name(sources, file), .into = into};
    xm_peak_request request = plan->request;
    request.nameless = request.nameless || sources->name[file];
    *report = (file_report){0};
    int status = xm_peaks_open(&scan.file, sources->files.names.name[file], &request, err);
    if (status == 0 && scan.file.width > 0) {
        report->layout = describe_layout(&scan.file);
        if (scan.file.name == XM_NONE && !sources->name[file])
            report->file_name = xm_strdup(scan.name);
        status = read_peaks(&scan, &report->tally, err);
    }
    xm_peaks_close(&scan.file);
    free(scan.name);
    return status;
}

void file_report_free(file_report *report)
{
    xm_names_free(&report->tally.unplaced_chromosomes);
    free(report->layout);
    free(report->file_name);
    *report = (file_report){0};
}

#include "libcommon/signatures/genesets.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"
#include "libcommon/cli/note.h"
#include "libcommon/table/dates.h"

typedef struct {
    uint32_t row;
    double weight;
    size_t line;
} member;

typedef struct {
    member *member;
    size_t count, capacity;
} member_list;

/* The members of each column, kept until the number of rows is known. */
typedef struct {
    xm_sigmatrix *matrix;
    xm_names names;
    member_list *set;
    size_t capacity;
} set_collection;

static member_list *find_set(set_collection *sets, const char *name)
{
    size_t known = sets->names.count;
    size_t index = xm_names_add(&sets->names, name);
    XM_RESERVE(sets->set, sets->capacity, index + 1);
    if (index == known)
        sets->set[index] = (member_list){0};
    return &sets->set[index];
}

static void add_member(set_collection *sets, member_list *set, const char *name, double weight,
                       size_t line)
{
    XM_RESERVE(set->member, set->capacity, set->count + 1);
    size_t row = xm_names_add(&sets->matrix->rows.names, name);
    set->member[set->count++] = (member){(uint32_t)row, weight, line};
}

/* `weight_of` is NaN for every row, before and after. */
static int pack_set(const set_collection *sets, size_t index, double *weight_of, xm_error *err)
{
    xm_sigmatrix *matrix = sets->matrix;
    const member_list *set = &sets->set[index];
    uint32_t *rows = xm_alloc(set->count, sizeof *rows);
    double *weights = xm_alloc(set->count, sizeof *weights);
    size_t count = 0;
    int status = 0;
    for (size_t i = 0; i < set->count && status == 0; i++) {
        const member *edge = &set->member[i];
        if (isnan(weight_of[edge->row]) && edge->weight != 0) {
            rows[count] = edge->row;
            weights[count++] = edge->weight;
        } else if (!isnan(weight_of[edge->row]) && weight_of[edge->row] != edge->weight) {
            status = xm_fail_at(err, matrix->file, edge->line,
                                "'%s' to '%s' is listed before with another weight; keep one",
                                sets->names.name[index], matrix->rows.names.name[edge->row]);
        }
        weight_of[edge->row] = edge->weight;
    }
    for (size_t i = 0; i < set->count; i++)
        weight_of[set->member[i].row] = NAN;
    xm_names_add(&matrix->columns.names, sets->names.name[index]);
    xm_sigmatrix_assign_last(
        matrix, xm_sparse_from_entries(rows, weights, count, matrix->rows.names.count));
    free(rows);
    free(weights);
    return status;
}

/* Turns the sets into columns if `status` is 0, and frees them. */
static int finish(set_collection *sets, int status, xm_error *err)
{
    const char *file = sets->matrix->file;
    size_t rows = sets->matrix->rows.names.count;
    if (status == 0 && rows == 0)
        status = xm_fail(err, "%s: lists no targets", file);
    if (status == 0 && (rows > XM_MAX_ROWS || sets->names.count > XM_MAX_COLUMNS))
        status = xm_fail(err, "%s: has more than the limit of %zu targets or %zu sets", file,
                         XM_MAX_ROWS, XM_MAX_COLUMNS);
    if (status == 0)
        status = xm_memory_require((double)rows * (double)sets->names.count / 8, file, err);

    double *weight_of = xm_alloc(rows, sizeof *weight_of);
    for (size_t row = 0; row < rows; row++)
        weight_of[row] = NAN;
    for (size_t index = 0; index < sets->names.count; index++) {
        if (status == 0)
            status = pack_set(sets, index, weight_of, err);
        free(sets->set[index].member);
    }
    free(weight_of);
    free(sets->set);
    xm_names_free(&sets->names);
    sets->matrix->open_rows = true;
    if (status == 0)
        xm_warn_of_dates(&sets->matrix->rows.names, file);
    return status;
}

/* The second fields are members, not descriptions, when most are members of other sets.
 * A regulator that the set is named after, and "na", describe, though they may be genes too. */
static void settle_descriptions(set_collection *sets)
{
    xm_labels *columns = &sets->matrix->columns;
    size_t members = 0;
    for (size_t i = 0; i < sets->names.count; i++) {
        const char *second = xm_labels_get(columns, i, 0);
        members += !strstr(sets->names.name[i], second) && !xm_is_missing(second) &&
                   xm_names_find(&sets->matrix->rows.names, second) != XM_NONE;
    }
    if (2 * members <= sets->names.count)
        return;
    xm_note("%s: the sets have no descriptions, so their second fields are members",
            sets->matrix->file);
    for (size_t i = 0; i < sets->names.count; i++) {
        if (*xm_labels_get(columns, i, 0))
            add_member(sets, &sets->set[i], xm_labels_get(columns, i, 0), 1, 0);
    }
    xm_labels_free(columns);
}

/* Ragged lines do not show their separator by their evenness, but members outnumber all else. */
static char commonest_separator(const char *text)
{
    size_t count[UCHAR_MAX + 1] = {0};
    for (; *text; text++)
        count[(unsigned char)*text]++;
    char best = count[';'] > count[','] ? ';' : ',';
    return (char)(count['\t'] >= count['\n'] ? '\t' : count[(int)best] >= count['\n'] ? best : ' ');
}

/* One cell, or a phrase and a remark. */
static bool is_title(const xm_fields *row)
{
    return row->filled == 1 ||
           (row->filled == 2 && strchr(xm_field(row, 0), ' ') && !xm_is_missing(xm_field(row, 1)));
}

static void report_empty_sets(const set_collection *sets)
{
    xm_names empty = {0};
    for (size_t i = 0; i < sets->names.count; i++) {
        if (sets->set[i].count == 0)
            xm_names_add(&empty, sets->names.name[i]);
    }
    if (empty.count > 0)
        xm_warn("%s: %zu sets have no members: %s", sets->matrix->file, empty.count,
                xm_names_examples(&empty).text);
    xm_names_free(&empty);
}

int xm_gmt_read(xm_records *in, xm_sigmatrix *matrix, xm_error *err)
{
    set_collection sets = {.matrix = matrix};
    const char *start = xm_text_peek(in->text, 1, err);
    if (!start)
        return -1;
    if (in->preview.dialect.separator != '\t')
        in->preview.dialect.separator = commonest_separator(start);
    size_t description = xm_labels_add_field(&matrix->columns, "description");
    int status;
    while ((status = xm_records_next(in, err)) > 0) {
        const char *name = xm_field(&in->row, 0);
        if (sets.names.count == 0 && is_title(&in->row))
            continue;
        if (*name == '\0' || xm_names_find(&sets.names, name) != XM_NONE) {
            status = xm_records_fail(in, err,
                                     "the set's name '%s' is empty or used before; give "
                                     "each line of a GMT file its own name, or a list of edges the "
                                     "header source, target",
                                     name);
            break;
        }
        member_list *set = find_set(&sets, name);
        xm_labels_set(&matrix->columns, sets.names.count - 1, description, xm_field(&in->row, 1));
        for (size_t field = 2; field < in->row.count; field++) {
            if (*in->row.field[field])
                add_member(&sets, set, in->row.field[field], 1, 0);
        }
    }
    if (status == 0) {
        settle_descriptions(&sets);
        report_empty_sets(&sets);
    }
    return finish(&sets, status, err);
}

#define SOURCES \
    "source_genesymbol|source|tf|regulator|transcription_factor|mirna|motif|signature|gs_name"
#define TARGETS "target_genesymbol|target|target_gene|gene_symbol|gene"
#define WEIGHTS "weight|mor"

typedef struct {
    size_t source, target, weight;
} edge_columns;

/* From and to count only together, since `to` is a gene of the fly. */
static edge_columns find_edge_columns(const xm_fields *header)
{
    edge_columns found = {xm_fields_find(header, SOURCES "|from"), xm_fields_find(header, TARGETS),
                          xm_fields_find(header, WEIGHTS)};
    if (found.source != XM_NONE && found.target == XM_NONE)
        found.target = xm_fields_find(header, "to");
    return found;
}

static const xm_preview_row *find_edge_header(const xm_preview *preview)
{
    const xm_preview_row *row = xm_preview_header(preview, SOURCES "|" TARGETS "|from|to");
    if (!row)
        return NULL;
    edge_columns columns = find_edge_columns(&row->fields);
    if (columns.source == XM_NONE || columns.target == XM_NONE)
        return NULL;
    /* A dense table may have "gene" over its names, and a signature called "motif". R's header is
     * one field short. */
    const xm_preview_row *next = xm_preview_row_after(preview, row->line);
    size_t shift = next && next->fields.count == row->fields.count + 1 &&
                   *next->fields.field[row->fields.count];
    xm_column_kinds sources = xm_preview_kinds(preview, row->line, columns.source + shift);
    bool named =
        sources.texts >= sources.numbers || xm_fields_find(&row->fields, "source|from") != XM_NONE;
    return named ? row : NULL;
}

bool xm_edges_have_header(const xm_preview *preview)
{
    return find_edge_header(preview) != NULL;
}

static int read_known_header(xm_records *in, edge_columns *columns, xm_error *err)
{
    if (xm_records_header(in, SOURCES "|" TARGETS "|from|to", err) < 0)
        return -1;
    *columns = find_edge_columns(&in->header);
    size_t last = XM_MAX(columns->source, columns->target) + 1;
    xm_column_kinds kinds = xm_preview_kinds(&in->preview, in->header_line, last);
    if (columns->weight == XM_NONE && in->header.filled == 3 && kinds.numbers > kinds.texts)
        columns->weight = last;
    if (in->header.filled > 2)
        xm_note("%s: edges from '%s' to '%s', with the weight %s", xm_text_name(in->text),
                in->header.field[columns->source], in->header.field[columns->target],
                columns->weight == XM_NONE ? "1" : xm_field(&in->header, columns->weight));
    return 0;
}

/* A damaged number is not a header. */
static bool is_word(const char *text)
{
    return isalpha((unsigned char)*text) && !xm_is_missing(text) && !xm_field_is_number(text) &&
           !xm_is_digit(text[strlen(text) - 1]);
}

/* Source, target and any weight, below any titles and any header in other words. */
static int read_unknown_header(xm_records *in, edge_columns *columns, xm_error *err)
{
    const xm_preview *preview = &in->preview;
    const xm_preview_row *first = preview->row;
    const xm_preview_row *end = preview->row + preview->count;
    while (first < end && first->fields.filled < 2)
        first++;
    *columns = (edge_columns){0, 1, XM_NONE};
    if (first == end)
        return 0;
    xm_column_kinds third = xm_preview_kinds(preview, first->line - 1, 2);
    if (third.numbers + third.texts > 0)
        columns->weight = 2;
    edge_columns named = find_edge_columns(&first->fields);
    if (named.source == 1 || named.target == 0)
        *columns = (edge_columns){1, 0, columns->weight};
    const char *weight = xm_field(&first->fields, 2);
    bool header = named.source != XM_NONE || named.target != XM_NONE ||
                  (third.numbers > 0 && is_word(weight));
    if (header)
        xm_note("%s: edges from '%s' to '%s'", xm_text_name(in->text),
                xm_field(&first->fields, columns->source),
                xm_field(&first->fields, columns->target));
    if (xm_records_skip_to(in, first, err) < 0 || (header && xm_records_next(in, err) < 0))
        return -1;
    return 0;
}

static int add_edge(set_collection *sets, const xm_records *in, const edge_columns *columns,
                    xm_error *err)
{
    const char *source = xm_field(&in->row, columns->source);
    const char *target = xm_field(&in->row, columns->target);
    double weight = 1;
    if (in->header.count > 0 && xm_records_check_width(in, err) < 0)
        return -1;
    if (columns->weight != XM_NONE && xm_records_number(in, columns->weight, &weight, err) < 0)
        return -1;
    if (*source == '\0' || *target == '\0' || isnan(weight))
        return xm_records_fail(in, err, "the edge lacks its %s; complete or remove the line",
                               *source == '\0'   ? "source"
                               : *target == '\0' ? "target"
                                                 : "weight");
    add_member(sets, find_set(sets, source), target, weight, xm_text_line_number(in->text));
    return 0;
}

int xm_edges_read(xm_records *in, xm_sigmatrix *matrix, xm_error *err)
{
    set_collection sets = {.matrix = matrix};
    edge_columns columns;
    int status = (xm_edges_have_header(&in->preview) ? read_known_header
                                                     : read_unknown_header)(in, &columns, err);
    while (status == 0 && (status = xm_records_next(in, err)) > 0)
        status = add_edge(&sets, in, &columns, err);
    return finish(&sets, status, err);
}

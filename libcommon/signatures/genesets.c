#include "libcommon/signatures/genesets.h"

#include <math.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"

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
    return status;
}

/* The second fields are members, not descriptions, when most are members of other sets. */
static void settle_descriptions(set_collection *sets)
{
    xm_labels *columns = &sets->matrix->columns;
    size_t members = 0;
    for (size_t i = 0; i < sets->names.count; i++) {
        const char *second = xm_labels_get(columns, i, 0);
        members += strcmp(second, sets->names.name[i]) != 0 &&
                   xm_names_find(&sets->matrix->rows.names, second) != XM_NONE;
    }
    if (2 * members <= sets->names.count)
        return;
    for (size_t i = 0; i < sets->names.count; i++) {
        if (*xm_labels_get(columns, i, 0))
            add_member(sets, &sets->set[i], xm_labels_get(columns, i, 0), 1, 0);
    }
    xm_labels_free(columns);
}

int xm_gmt_read(xm_records *in, xm_sigmatrix *matrix, xm_error *err)
{
    set_collection sets = {.matrix = matrix};
    size_t description = xm_labels_add_field(&matrix->columns, "description");
    int status;
    while ((status = xm_records_next(in, err)) > 0) {
        const char *name = xm_field(&in->row, 0);
        if (in->row.count == 1 && sets.names.count == 0)
            continue; /* a title */
        if (*name == '\0' || xm_names_find(&sets.names, name) != XM_NONE) {
            status = xm_records_fail(in, err,
                                     "the set's name '%s' is empty or used before; give "
                                     "each line of a GMT file its own name",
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
    if (status == 0)
        settle_descriptions(&sets);
    return finish(&sets, status, err);
}

typedef struct {
    size_t source, target, weight;
} edge_columns;

static int read_edge_header(xm_records *in, edge_columns *columns, xm_error *err)
{
    *columns = (edge_columns){0, 1, in->preview.width > 2 ? 2 : XM_NONE};
    const xm_preview_row *first = xm_preview_header(&in->preview, XM_EDGE_TARGETS);
    if (!first)
        return 0;
    size_t source = xm_fields_find(&first->fields, XM_EDGE_SOURCES);
    size_t target = xm_fields_find(&first->fields, XM_EDGE_TARGETS);
    const char *third = xm_field(&first->fields, 2);
    double weight;
    if (source == XM_NONE && target == XM_NONE &&
        !xm_field_number(third, &in->preview.dialect, &weight))
        return 0; /* no header */
    if (xm_records_header(in, XM_EDGE_TARGETS, err) < 0)
        return -1;
    if (source == XM_NONE || target == XM_NONE)
        return 0;
    columns->source = xm_fields_find(&in->header, XM_EDGE_SOURCES);
    columns->target = xm_fields_find(&in->header, XM_EDGE_TARGETS);
    columns->weight = xm_fields_find(&in->header, XM_EDGE_WEIGHTS);
    xm_column_kinds kinds = xm_preview_kinds(&in->preview, in->header_line, 2);
    if (columns->weight == XM_NONE && in->header.filled == 3 &&
        columns->source + columns->target == 1 && kinds.numbers > kinds.texts)
        columns->weight = 2;
    return 0;
}

static int add_edge(set_collection *sets, const xm_records *in, const edge_columns *columns,
                    xm_error *err)
{
    const char *source = xm_field(&in->row, columns->source);
    const char *target = xm_field(&in->row, columns->target);
    double weight = 1;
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
    int status = read_edge_header(in, &columns, err);
    while (status == 0 && (status = xm_records_next(in, err)) > 0)
        status = add_edge(&sets, in, &columns, err);
    return finish(&sets, status, err);
}

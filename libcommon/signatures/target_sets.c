#include "libcommon/signatures/target_sets.h"

#include <math.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/memory.h"
#include "libcommon/table/dates.h"

xm_target_set *xm_target_sets_find(xm_target_sets *sets, const char *name)
{
    size_t known = sets->names.count;
    size_t index = xm_names_add(&sets->names, name);
    XM_RESERVE(sets->set, sets->capacity, index + 1);
    if (index == known)
        sets->set[index] = (xm_target_set){0};
    return &sets->set[index];
}

void xm_target_sets_add(xm_target_sets *sets, xm_target_set *set, const char *name, double weight,
                        size_t line)
{
    XM_RESERVE(set->member, set->capacity, set->count + 1);
    size_t row = xm_names_add(&sets->matrix->rows.names, name);
    set->member[set->count++] = (xm_set_member){(uint32_t)row, weight, line};
}

/* `weight_of` is NaN for every row, before and after. */
static int pack_set(const xm_target_sets *sets, size_t index, double *weight_of, xm_error *err)
{
    xm_sigmatrix *matrix = sets->matrix;
    const xm_target_set *set = &sets->set[index];
    uint32_t *rows = xm_alloc(set->count, sizeof *rows);
    double *weights = xm_alloc(set->count, sizeof *weights);
    size_t count = 0;
    int status = 0;
    for (size_t i = 0; i < set->count && status == 0; i++) {
        const xm_set_member *edge = &set->member[i];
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

int xm_target_sets_finish(xm_target_sets *sets, int status, xm_error *err)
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

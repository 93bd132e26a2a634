#include "libcommon/results/target_table.h"

#include "libcommon/base/sort.h"
#include "libcommon/results/fingerprint.h"
#include "libcommon/table/fields.h"

#define FORMAT_VERSION "1"

/* Few lines, each of which still fits a spreadsheet. */
enum { GENES_PER_LINE = 1000 };

static bool is_chosen(const void *context, const xm_cell *row)
{
    const xm_target_choice *choice = context;
    return row[XM_TARGET_SCORE].number > choice->above &&
           (!choice->skipped ||
            xm_names_find(choice->skipped, row[XM_TARGET_SIGNATURE].text) == XM_NONE);
}

static int check_end(const xm_listing *table, xm_error *err)
{
    const xm_names *end = &table->remark[XM_TARGETS_END];
    if (end->count > 0 && strcmp(end->name[0], FORMAT_VERSION) != 0)
        return xm_fail(err, "%s: has format version '%.20s'; read it with a newer xmara",
                       table->file, end->name[0]);
    if (end->count == 0 &&
        table->remark[XM_TARGETS_COMMAND].count + table->remark[XM_TARGETS_UNIVERSE].count > 0)
        return xm_fail(err,
                       "%s: is cut short: its last line should be '##xmara-targets'; run "
                       "sigtargets again",
                       table->file);
    return 0;
}

int xm_target_table_read(const char *path, const xm_target_choice *choice, xm_listing *out,
                         xm_error *err)
{
    const xm_listing_layout layout = {
        "the output of sigtargets",
        {{.header = "signature"},
         {"regulator", .optional = true},
         {.header = "gene"},
         {"score", .numbers = true, .complete = true},
         {choice->promoters ? "promoter" : NULL, .optional = true}},
        {"##command", "##universe", "##min_score", "##fit", "##xmara-targets"},
    };
    xm_listing table;
    if (xm_listing_read(path, &layout, is_chosen, choice, &table, err) < 0)
        return -1;
    if (check_end(&table, err) < 0) {
        xm_listing_free(&table);
        return -1;
    }
    *out = table;
    return 0;
}

/* sigtargets writes them in that order, so only a table that was sorted otherwise costs time. */
static void sort_rows(const double *score, uint32_t *row, size_t count)
{
    size_t ordered = 1;
    while (ordered < count && score[row[ordered]] <= score[row[ordered - 1]])
        ordered++;
    if (ordered >= count)
        return;
    double *key = xm_alloc(count, sizeof *key);
    for (size_t i = 0; i < count; i++)
        key[i] = -score[row[i]];
    size_t *order = xm_order(key, count);
    uint32_t *unsorted = xm_duplicate(row, count, sizeof *row);
    for (size_t i = 0; i < count; i++)
        row[i] = unsorted[order[i]];
    free(key);
    free(order);
    free(unsorted);
}

xm_lists xm_target_table_group(const xm_listing *table)
{
    xm_lists rows = xm_listing_group(table, XM_TARGET_SIGNATURE);
    for (size_t i = 0; i < rows.count; i++)
        sort_rows(table->column[XM_TARGET_SCORE].number, rows.item + rows.start[i],
                  xm_list_length(&rows, i));
    return rows;
}

void xm_target_table_print_end(xm_buffer *text, const char *command, const xm_fit_table *fit,
                               const xm_names *universe, double floor)
{
    xm_print_command_line(text, command);
    xm_buffer_printf(text, "##fit\t%s\n##min_score\t", xm_fit_id_of(fit).text);
    xm_buffer_number(text, floor);
    for (size_t gene = 0; gene < universe->count; gene++) {
        xm_buffer_string(text, gene % GENES_PER_LINE ? "\t" : "\n##universe\t");
        xm_field_print(text, universe->name[gene]);
    }
    xm_buffer_string(text, "\n##xmara-targets\t" FORMAT_VERSION "\n");
}

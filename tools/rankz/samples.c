/* Which samples are pooled, and their groups and batches. */
#include "libcommon/base/buffer.h"
#include "libcommon/table/fields.h"
#include "tools/rankz/rankz.h"

/* The value of a sheet's column, which may also be `sample` or `group`; NULL if there is none. */
static const char *value_of(const xm_sheet *sheet, size_t sample, const char *column, xm_error *err)
{
    const xm_labels *samples = &sheet->samples;
    size_t field = xm_labels_find_field(samples, column);
    const char *value = xm_labels_get(samples, sample, field);
    if (field == XM_NONE && strcasecmp(column, "sample") == 0)
        return samples->names.name[sample];
    if (field == XM_NONE && strcasecmp(column, "group") == 0)
        return sheet->groups.name[sheet->group[sample]];
    if (field == XM_NONE && samples->fields.count == 0)
        xm_error_set(err, sheet->file, 0, "there is no column '%s'; give a sheet with --samples",
                     column);
    else if (field == XM_NONE)
        xm_error_set(err, sheet->file, 0, "the sample sheet has no column '%s'; it has %s", column,
                     xm_names_examples(&samples->fields).text);
    else if (*value == '\0')
        xm_error_set(err, sheet->file, 0, "sample '%s' has no '%s'; fill it in the sample sheet",
                     samples->names.name[sample], column);
    return *value ? value : NULL;
}

/* Classes by the values of "COL[,COL]", joined by '_' as for --group. NULL on failure. */
static size_t *classify(const xm_sheet *sheet, const char *list, xm_names *classes, xm_error *err)
{
    char *copy = xm_strdup(list);
    xm_fields columns = {0};
    xm_fields_split(&columns, copy, &(xm_dialect){.separator = ','});
    size_t *class_of = xm_alloc(sheet->samples.names.count, sizeof *class_of);
    xm_buffer name = {0};
    const char *value = "";
    for (size_t s = 0; value && s < sheet->samples.names.count; s++) {
        name.length = 0;
        for (size_t i = 0; i < columns.count && (value = value_of(sheet, s, columns.field[i], err));
             i++)
            xm_buffer_printf(&name, "%s%s", i ? "_" : "", value);
        class_of[s] = xm_names_add(classes, xm_buffer_text(&name));
    }
    xm_buffer_free(&name);
    xm_fields_free(&columns);
    free(copy);
    if (value)
        return class_of;
    free(class_of);
    return NULL;
}

static int group_by_columns(xm_sheet *sheet, const char *columns, xm_error *err)
{
    xm_names groups = {0};
    size_t *group = classify(sheet, columns, &groups, err);
    xm_names_free(&sheet->groups);
    free(sheet->group);
    sheet->groups = groups;
    sheet->group = group;
    return group ? 0 : -1;
}

static int group_by_sheet(const options *opt, xm_fit_table *fit, xm_error *err)
{
    xm_sheet sheet;
    if (xm_sheet_read(opt->samples, opt->group, &sheet, err) < 0)
        return -1;
    size_t *picks = xm_sheet_join(&sheet, &fit->sheet.samples.names, fit->file, err);
    if (!picks) {
        xm_sheet_free(&sheet);
        return -1;
    }
    xm_fit_table_use_sheet(fit, sheet, picks);
    free(picks);
    return 0;
}

int regroup(const options *opt, xm_fit_table *fit, xm_error *err)
{
    if (opt->samples)
        return group_by_sheet(opt, fit, err);
    return opt->group ? group_by_columns(&fit->sheet, opt->group, err) : 0;
}

int find_batches(const options *opt, const xm_sheet *sheet, xm_partition *batches, xm_error *err)
{
    for (size_t i = 0; i < opt->batches.count; i++) {
        xm_names names = {0};
        batches[i].of = classify(sheet, opt->batches.item[i], &names, err);
        batches[i].count = names.count;
        xm_names_free(&names);
        if (!batches[i].of)
            return -1;
    }
    return 0;
}

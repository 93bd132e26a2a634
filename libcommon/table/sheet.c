#include "libcommon/table/sheet.h"

#include "libcommon/cli/note.h"
#include "libcommon/table/records.h"

typedef struct {
    xm_records in;
    size_t sample_column;
    size_t *group_column;
    size_t group_columns;
    xm_sheet sheet;
} sheet_reader;

static void add_group_column(sheet_reader *reader, size_t column)
{
    reader->group_column =
        xm_resize(reader->group_column, reader->group_columns + 1, sizeof *reader->group_column);
    reader->group_column[reader->group_columns++] = column;
}

static int find_named_group_columns(sheet_reader *reader, const char *names, xm_error *err)
{
    char *copy = xm_strdup(names);
    xm_fields wanted = {0};
    xm_fields_split(&wanted, copy, &(xm_dialect){.separator = ','});
    int status = 0;
    for (size_t i = 0; i < wanted.count && status == 0; i++) {
        size_t column = xm_fields_find(&reader->in.header, wanted.field[i]);
        add_group_column(reader, column);
        if (column == XM_NONE)
            status = xm_records_fail(
                &reader->in, err, "--group names '%s', which is not among the columns %s",
                wanted.field[i], xm_names_examples(&reader->sheet.samples.fields).text);
    }
    xm_fields_free(&wanted);
    free(copy);
    return status;
}

static int find_default_group_column(sheet_reader *reader, xm_error *err)
{
    const xm_names *others = &reader->sheet.samples.fields;
    size_t column = xm_fields_find(&reader->in.header, "group");
    if (column == XM_NONE && others->count > 1)
        return xm_records_fail(&reader->in, err,
                               "there is no column 'group'; choose among %s with --group",
                               xm_names_examples(others).text);
    if (column == XM_NONE && others->count == 1)
        column = xm_fields_find(&reader->in.header, others->name[0]);
    if (column == XM_NONE)
        return xm_records_fail(&reader->in, err, "expected the columns 'sample' and 'group'");
    add_group_column(reader, column);
    return 0;
}

static int read_header(sheet_reader *reader, xm_error *err)
{
    const xm_fields *header = &reader->in.header;
    if (xm_records_header(&reader->in, "sample|group", err) < 0)
        return -1;
    reader->sample_column = xm_fields_find(header, "sample");
    if (reader->sample_column == XM_NONE)
        reader->sample_column = 0;
    xm_labels *samples = &reader->sheet.samples;
    for (size_t column = 0; column < header->count; column++) {
        const char *name = header->field[column];
        size_t fields = samples->fields.count;
        if (column != reader->sample_column && *name && xm_labels_add_field(samples, name) < fields)
            return xm_records_fail(&reader->in, err, "two columns are named '%s'; rename one",
                                   name);
    }
    return 0;
}

static int add_sample(sheet_reader *reader, xm_buffer *group, xm_error *err)
{
    const xm_records *in = &reader->in;
    xm_labels *samples = &reader->sheet.samples;
    const char *name = xm_field(&in->row, reader->sample_column);
    if (*name == '\0')
        return xm_records_fail(in, err, "the sample has no name; name it or remove the row");
    if (!xm_names_add_new(&samples->names, name))
        return xm_records_fail(in, err, "sample '%s' is listed twice; keep one row", name);
    for (size_t column = 0, field = 0; column < in->header.count; column++) {
        if (column != reader->sample_column && *in->header.field[column])
            xm_labels_set(samples, samples->names.count - 1, field++, xm_field(&in->row, column));
    }
    group->length = 0;
    for (size_t i = 0; i < reader->group_columns; i++) {
        const char *part = xm_field(&in->row, reader->group_column[i]);
        if (*part == '\0')
            return xm_records_fail(in, err, "sample '%s' has no '%s'; fill it in or remove the row",
                                   name, xm_field(&in->header, reader->group_column[i]));
        xm_buffer_printf(group, "%s%s", i ? "_" : "", part);
    }
    xm_sheet_assign_last(&reader->sheet, reader->group_columns ? xm_buffer_text(group) : name);
    return 0;
}

static int read_sheet(const char *path, bool grouped, const char *group_columns, xm_sheet *out,
                      xm_error *err)
{
    sheet_reader reader = {0};
    xm_buffer group = {0};
    int status = xm_records_open(&reader.in, path, err);
    if (status == 0) {
        reader.sheet.file = xm_strdup(xm_text_name(reader.in.text));
        status = read_header(&reader, err);
    }
    if (status == 0 && grouped)
        status = group_columns ? find_named_group_columns(&reader, group_columns, err)
                               : find_default_group_column(&reader, err);
    while (status == 0 && (status = xm_records_next(&reader.in, err)) > 0)
        status = add_sample(&reader, &group, err);
    if (status == 0 && reader.sheet.samples.names.count == 0)
        status = xm_fail(err, "%s: lists no samples", reader.sheet.file);

    if (status == 0)
        *out = reader.sheet;
    else
        xm_sheet_free(&reader.sheet);
    xm_buffer_free(&group);
    free(reader.group_column);
    xm_records_close(&reader.in);
    return status;
}

int xm_sheet_read(const char *path, const char *group_columns, xm_sheet *out, xm_error *err)
{
    return read_sheet(path, true, group_columns, out, err);
}

int xm_sheet_read_ungrouped(const char *path, xm_sheet *out, xm_error *err)
{
    return read_sheet(path, false, NULL, out, err);
}

void xm_sheet_assign_last(xm_sheet *sheet, const char *group)
{
    size_t count = sheet->samples.names.count;
    sheet->group = xm_resize(sheet->group, count, sizeof *sheet->group);
    sheet->group[count - 1] = xm_names_add(&sheet->groups, group);
}

xm_sheet xm_sheet_of_names(const xm_names *samples)
{
    xm_sheet sheet = {0};
    for (size_t i = 0; i < samples->count; i++) {
        xm_names_add(&sheet.samples.names, samples->name[i]);
        xm_sheet_assign_last(&sheet, samples->name[i]);
    }
    return sheet;
}

void xm_sheet_select(xm_sheet *sheet, const size_t *picks, size_t count)
{
    xm_sheet kept = {.file = sheet->file};
    for (size_t i = 0; i < count; i++) {
        xm_labels_append(&kept.samples, sheet->samples.names.name[picks[i]], &sheet->samples,
                         picks[i]);
        xm_sheet_assign_last(&kept, sheet->groups.name[sheet->group[picks[i]]]);
    }
    sheet->file = NULL;
    xm_sheet_free(sheet);
    *sheet = kept;
}

static xm_names names_missing_from(const xm_names *names, const xm_names *other)
{
    xm_names missing = {0};
    for (size_t i = 0; i < names->count; i++) {
        if (xm_names_find(other, names->name[i]) == XM_NONE)
            xm_names_add(&missing, names->name[i]);
    }
    return missing;
}

static void report_losses(const xm_sheet *sheet, const xm_names *columns, const char *file)
{
    xm_names absent = names_missing_from(&sheet->samples.names, columns);
    xm_names unlisted = names_missing_from(columns, &sheet->samples.names);
    if (absent.count > 0)
        xm_warn("%s: left out %zu samples that %s lacks: %s", sheet->file, absent.count, file,
                xm_names_examples(&absent).text);
    if (unlisted.count > 0)
        xm_note("%s: left out %zu columns that %s does not list: %s", file, unlisted.count,
                sheet->file, xm_names_examples(&unlisted).text);
    xm_names_free(&absent);
    xm_names_free(&unlisted);
}

size_t *xm_sheet_join(xm_sheet *sheet, const xm_names *columns, const char *file, xm_error *err)
{
    const xm_names *samples = &sheet->samples.names;
    size_t matched;
    size_t *column = xm_names_match(samples, columns, &matched);
    if (matched == 0) {
        xm_names_mismatch("sample name", sheet->file, samples, file, columns, err);
        free(column);
        return NULL;
    }
    report_losses(sheet, columns, file);
    size_t *picks = xm_alloc(matched, sizeof *picks);
    for (size_t sample = 0, kept = 0; sample < samples->count; sample++) {
        if (column[sample] != XM_NONE) {
            picks[kept] = sample;
            column[kept++] = column[sample];
        }
    }
    xm_sheet_select(sheet, picks, matched);
    free(picks);
    return column;
}

size_t xm_sheet_find_group(const xm_sheet *sheet, const char *name, xm_error *err)
{
    size_t group = xm_names_find(&sheet->groups, name);
    if (group == XM_NONE)
        xm_error_set(err, sheet->file, 0, "there is no group '%s'; the groups are %s", name,
                     xm_names_examples(&sheet->groups).text);
    return group;
}

void xm_sheet_free(xm_sheet *sheet)
{
    free(sheet->file);
    xm_labels_free(&sheet->samples);
    xm_names_free(&sheet->groups);
    free(sheet->group);
    *sheet = (xm_sheet){0};
}

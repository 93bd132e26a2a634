#include "libcommon/signatures/experiments.h"

#include <strings.h>

#include "libcommon/base/number.h"
#include "libcommon/table/records.h"

enum { ID, GENOME, CLASS, ANTIGEN, CELL_CLASS, CELL_TYPE, LIST_COLUMNS };

/* The rest of a line is the submitter's free text, so quotes and '#' mean nothing. */
static int add_listed(const xm_text *text, char *line, xm_labels *experiments, xm_error *err)
{
    const char *field[LIST_COLUMNS];
    for (size_t i = 0; i < LIST_COLUMNS; i++) {
        if (!(field[i] = strsep(&line, "\t")))
            return xm_text_fail(text, err,
                                "expected the tab-separated columns of experimentList.tab: ID, "
                                "genome, class, antigen, cell class and cell type");
    }
    if (!xm_names_add_new(&experiments->names, field[ID]))
        return 0;
    const char *value[] = {field[ANTIGEN], field[CELL_TYPE], field[CLASS]};
    for (size_t i = 0; i < XM_COUNT(value); i++)
        xm_labels_set(experiments, experiments->names.count - 1, i, value[i]);
    return 0;
}

int xm_experiment_list_read(const char *path, xm_labels *experiments, xm_error *err)
{
    xm_text *text = xm_text_open(path, err);
    if (!text)
        return -1;
    xm_labels_add_field(experiments, "regulator");
    xm_labels_add_field(experiments, "biotype");
    xm_labels_add_field(experiments, "class");
    int status = 0;
    for (char *line; status == 0 && (status = xm_text_line(text, &line, err)) > 0;) {
        bool void_line = line[strspn(line, " \t")] == '\0' || *line == '#';
        status = void_line ? 0 : add_listed(text, line, experiments, err);
    }
    if (status == 0 && experiments->names.count == 0)
        status = xm_fail(err, "%s: lists no experiments; download it again", xm_text_name(text));
    else if (status == 0 && xm_text_ended_mid_line(text))
        status = xm_text_fail(text, err,
                              "the last line has no line end, as in a cut download; fetch the "
                              "file again, or end the line");
    xm_text_close(text);
    return status;
}

const char *xm_experiment_field(const char *header)
{
    static const char *const spellings[][2] = {
        {"regulator", "regulator"}, {"tf", "regulator"},      {"antigen", "regulator"},
        {"biotype", "biotype"},     {"cell type", "biotype"}, {"cell_type", "biotype"},
        {"study", "study"},         {"SRAStudy", "study"},    {"condition", "condition"}};
    for (size_t i = 0; i < XM_COUNT(spellings); i++) {
        if (strcasecmp(header, spellings[i][0]) == 0)
            return spellings[i][1];
    }
    return header;
}

void xm_labels_override(xm_labels *labels, size_t item, const xm_labels *from, size_t from_item)
{
    for (size_t field = 0; field < from->fields.count; field++) {
        const char *value = xm_labels_get(from, from_item, field);
        if (*value)
            xm_labels_set(labels, item, xm_labels_add_field(labels, from->fields.name[field]),
                          value);
    }
}

static int add_correction(const xm_records *in, size_t key, xm_labels *table, xm_error *err)
{
    const char *name = xm_field(&in->row, key);
    if (*name == '\0')
        return xm_records_fail(in, err, "the row has no key; fill it in or remove the row");
    size_t item = xm_names_add(&table->names, name);
    for (size_t column = 0; column < in->header.count; column++) {
        const char *value = xm_field(&in->row, column);
        if (column == key || *in->header.field[column] == '\0' || xm_is_missing(value))
            continue;
        size_t field = xm_labels_add_field(table, xm_experiment_field(in->header.field[column]));
        const char *before = xm_labels_get(table, item, field);
        if (*before && strcmp(before, value) != 0)
            return xm_records_fail(in, err, "'%s' is given '%s' here but '%s' before; keep one",
                                   name, value, before);
        xm_labels_set(table, item, field, value);
    }
    return 0;
}

int xm_corrections_read(const char *path, const char *key_header, xm_labels *corrections,
                        xm_error *err)
{
    const char *keys = key_header ? key_header : "name|signature|promoter|id|experiment";
    if (strcasecmp(keys, "regulator") == 0)
        keys = "regulator|tf|antigen";
    xm_records in;
    xm_labels table = {0};
    int status = xm_records_open(&in, path, err) < 0 ? -1 : xm_records_header(&in, keys, err);
    size_t key = xm_fields_find(&in.header, keys);
    if (status == 0 && (key == XM_NONE || in.header.filled < 2))
        status = xm_records_fail(&in, err,
                                 "expected a header with the column '%s' and the fields to set",
                                 key_header ? key_header : "name");
    while (status == 0 && (status = xm_records_next(&in, err)) > 0)
        status = add_correction(&in, key, &table, err);
    for (size_t item = 0; status == 0 && item < table.names.count; item++)
        xm_labels_override(corrections, xm_names_add(&corrections->names, table.names.name[item]),
                           &table, item);
    xm_labels_free(&table);
    xm_records_close(&in);
    return status;
}

bool xm_antigen_is_not_tf(const char *antigen)
{
    static const char list[] =
        /* tags and tools */
        "|Biotin|Cas9|Epitope tags|GFP|MethylCap|pFM2|VSV-G"
        /* modified bases and residues */
        "|5-hmC|5-mC|8-Hydroxydeoxyguanosine|BrdU|Cyclobutane|Cyclobutane pyrimidine dimers"
        "|O-GlcNAc|Pan-acetyllysine"
        /* viral proteins */
        "|EBNA1|EBNA2|EBNA3|EBV-ZEBRA|Hepatitis|Hepatitis B Virus X antigen|HIV|HIV Tat|KSHV"
        "|KSHV LANA|MCPV|MCPV ST|RTA"
        /* fusions and unclear names */
        "|AML1-ETO|BMI|MLL-AF4|MLL-AF6|SVS-1|";
    char *bounded = xm_format("|%s|", antigen);
    bool listed = strstr(list, bounded) != NULL;
    free(bounded);
    return listed;
}

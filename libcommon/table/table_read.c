#include "libcommon/table/table.h"

#include <strings.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"
#include "libcommon/base/parallel.h"
#include "libcommon/cli/note.h"

typedef struct {
    const char *name;
    size_t line;
} parsed_row;

typedef struct {
    xm_fields fields;
    parsed_row *row;
    double *values;
    size_t count, row_capacity, value_capacity;
} parsed_block;

typedef struct {
    const xm_records *in;
    size_t name_field;
    size_t *value_field; /* per column of the table */
    bool plain;          /* a name, then only values */
    parsed_block *parsed;
    xm_table table;
    size_t value_capacity, line_capacity;
} table_reader;

static xm_column_kinds kinds_of(const xm_records *in, size_t field)
{
    return xm_preview_kinds(&in->preview, in->header_line, field);
}

/* True for the unnamed column of row numbers that R and pandas put before a column of names. */
static bool starts_with_row_numbers(const xm_records *in)
{
    xm_column_kinds second = kinds_of(in, 1);
    return *xm_field(&in->header, 0) == '\0' && kinds_of(in, 0).texts == 0 &&
           second.texts > second.numbers;
}

/* A header of numbers (times, doses) is told from a first row of data by its first field. */
static bool header_is_data(const xm_fields *header)
{
    static const char *const key_words[] = {"gene",    "promoter", "name",   "symbol",    "probe",
                                            "feature", "region",   "sample", "transcript"};
    double value;
    for (size_t field = 1; field < header->count; field++) {
        if (!xm_number_parse(header->field[field], &value) && !xm_is_missing(header->field[field]))
            return false;
    }
    const char *key = xm_field(header, 0);
    size_t length = strlen(key);
    if (length == 0 || *key == '#' || (length >= 2 && strcasecmp(key + length - 2, "id") == 0))
        return false;
    for (size_t i = 0; i < XM_COUNT(key_words) && !xm_is_digit(key[length - 1]); i++) {
        if (strcasestr(key, key_words[i]))
            return false;
    }
    return header->filled > 1;
}

static int choose_columns(table_reader *reader, xm_error *err)
{
    const xm_records *in = reader->in;
    xm_names *columns = &reader->table.columns;
    xm_names left_out = {0};
    int status = 0;
    reader->value_field = xm_alloc(in->header.count, sizeof *reader->value_field);
    for (size_t field = reader->name_field + 1; field < in->header.count && status == 0; field++) {
        const char *name = in->header.field[field];
        xm_column_kinds kinds = kinds_of(in, field);
        if (kinds.texts > kinds.numbers)
            xm_names_add(&left_out, name);
        else if (*name == '\0' && kinds.numbers > 0)
            status = xm_records_fail(in, err, "column %zu has no name; name it", field + 1);
        else if (*name && !xm_names_add_new(columns, name))
            status = xm_records_fail(in, err, "two columns are named '%s'; rename one", name);
        else if (*name)
            reader->value_field[columns->count - 1] = field;
    }
    if (status == 0 && columns->count == 0)
        status = xm_records_fail(in, err,
                                 "no column of numbers follows the header (columns of text: %s); "
                                 "expected a header, then rows of a name and its values",
                                 xm_names_examples(&left_out).text);
    else if (status == 0 && left_out.count > 0)
        xm_note("%s: left out %zu columns of text: %s", reader->table.file, left_out.count,
                xm_names_examples(&left_out).text);
    xm_names_free(&left_out);
    return status;
}

static int read_header(table_reader *reader, xm_records *in, xm_error *err)
{
    if (xm_records_header(in, NULL, err) < 0)
        return -1;
    if (in->header.count > XM_MAX_COLUMNS)
        return xm_records_fail(in, err, "more columns than the limit of %zu", XM_MAX_COLUMNS);
    if (header_is_data(&in->header))
        return xm_records_fail(in, err,
                               "this looks like data, not a header; add a first line that names "
                               "the columns, starting with 'id'");
    reader->name_field = starts_with_row_numbers(in);
    const char *key = xm_field(&in->header, reader->name_field);
    key += strspn(key, "# ");
    reader->table.key = *key ? xm_strdup(key) : NULL;
    if (choose_columns(reader, err) < 0)
        return -1;
    const xm_dialect *dialect = &in->preview.dialect;
    reader->plain = reader->table.columns.count + 1 == in->header.count &&
                    dialect->separator != ' ' && !dialect->indent && !dialect->decimal_comma;
    return 0;
}

/* The fast path, for a clean line. It changes nothing when it returns NULL. */
static const char *parse_plain_line(char *line, char separator, size_t count, double *values)
{
    bool quoted = *line == '"';
    char *name = line + quoted;
    char *name_end = name + strcspn(name, (const char[]){'"', '\t', separator, '\0'});
    if (name_end == name || *name <= '#' || name_end[-1] <= ' ' || quoted != (*name_end == '"'))
        return NULL;
    const char *at = name_end + quoted;
    for (size_t column = 0; column < count; column++) {
        if (*at != separator || !(at = xm_number_scan(at + 1, &values[column])))
            return NULL;
    }
    if (*at != '\0')
        return NULL;
    *name_end = '\0';
    return name;
}

static int parse_fields(const table_reader *reader, const xm_block *block, const xm_fields *fields,
                        double *values, xm_error *err)
{
    const xm_fields *header = &reader->in->header;
    const xm_names *columns = &reader->table.columns;
    if (fields->count <= reader->value_field[columns->count - 1])
        return xm_block_fail(block, err,
                             "%zu fields where the header has %zu; is the file cut short?",
                             fields->count, header->count);
    for (size_t field = header->count; field < fields->count; field++) {
        if (*fields->field[field])
            return xm_block_fail(block, err,
                                 "%zu fields where the header has %zu; check the separators",
                                 fields->count, header->count);
    }
    if (*fields->field[reader->name_field] == '\0')
        return xm_block_fail(block, err, "the row has no name; name it or remove it");
    for (size_t column = 0; column < columns->count; column++) {
        const char *text = fields->field[reader->value_field[column]];
        const char *problem = xm_field_number(text, &reader->in->preview.dialect, &values[column]);
        if (problem)
            return xm_block_fail(block, err, "column '%s': '%.60s' %s", columns->name[column], text,
                                 problem);
    }
    return 0;
}

static int parse_block(void *context, xm_block *block, size_t worker, xm_error *err)
{
    const table_reader *reader = context;
    const xm_dialect *dialect = &reader->in->preview.dialect;
    size_t width = reader->table.columns.count;
    parsed_block parsed = reader->parsed[worker];
    int status = 0;
    parsed.count = 0;
    for (char *line; status == 0 && (line = xm_block_line(block));) {
        XM_RESERVE(parsed.row, parsed.row_capacity, parsed.count + 1);
        XM_RESERVE(parsed.values, parsed.value_capacity, (parsed.count + 1) * width);
        double *values = parsed.values + parsed.count * width;
        const char *name =
            reader->plain ? parse_plain_line(line, dialect->separator, width, values) : NULL;
        if (!name) {
            xm_fields_split(&parsed.fields, line, dialect);
            if (xm_fields_are_void(&parsed.fields))
                continue;
            status = parse_fields(reader, block, &parsed.fields, values, err);
            name = xm_field(&parsed.fields, reader->name_field);
        }
        parsed.row[parsed.count++] = (parsed_row){name, block->line};
    }
    reader->parsed[worker] = parsed;
    return status;
}

static int merge_block(void *context, xm_block *block, size_t worker, xm_error *err)
{
    table_reader *reader = context;
    xm_table *table = &reader->table;
    const parsed_block *parsed = &reader->parsed[worker];
    size_t first = table->rows.count;
    size_t width = table->columns.count;
    if (first + parsed->count > XM_MAX_ROWS)
        return xm_block_fail(block, err, "more rows than the limit of %zu", XM_MAX_ROWS);
    XM_RESERVE(table->line, reader->line_capacity, first + parsed->count);
    XM_RESERVE(table->values, reader->value_capacity, (first + parsed->count) * width);
    for (size_t i = 0; i < parsed->count; i++) {
        const parsed_row *row = &parsed->row[i];
        size_t index = xm_names_add(&table->rows, row->name);
        if (index != first + i)
            return xm_fail_at(err, block->file, row->line,
                              "'%s' is also the name of line %zu; row names must be unique",
                              row->name, table->line[index]);
        table->line[index] = row->line;
    }
    memcpy(xm_table_row(table, first), parsed->values, parsed->count * width * sizeof(double));
    return 0;
}

int xm_table_read_records(xm_records *in, xm_table *out, xm_error *err)
{
    table_reader reader = {.in = in, .parsed = xm_alloc(xm_threads(), sizeof *reader.parsed)};
    reader.table.file = xm_strdup(xm_text_name(in->text));
    int status = read_header(&reader, in, err);
    if (status == 0)
        status = xm_text_blocks(in->text, parse_block, merge_block, &reader, err);
    if (status == 0 && reader.table.rows.count == 0)
        status = xm_fail(err, "%s: has a header but no rows", reader.table.file);

    for (size_t worker = 0; worker < xm_threads(); worker++) {
        xm_fields_free(&reader.parsed[worker].fields);
        free(reader.parsed[worker].row);
        free(reader.parsed[worker].values);
    }
    free(reader.parsed);
    free(reader.value_field);
    if (status == 0)
        *out = reader.table;
    else
        xm_table_free(&reader.table);
    return status;
}

int xm_table_read(const char *path, xm_table *out, xm_error *err)
{
    xm_records in;
    int status = xm_records_open(&in, path, err);
    if (status == 0)
        status = xm_table_read_records(&in, out, err);
    xm_records_close(&in);
    return status;
}

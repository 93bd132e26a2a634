#include "libcommon/table/body.h"

#include "libcommon/base/digits.h"
#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"
#include "libcommon/base/parallel.h"
#include "libcommon/table/dates.h"

typedef enum { ROW_VALUES, ROW_SUMMARY, ROW_UNNAMED, ROW_END, ROW_VOID } row_kind;

typedef struct {
    row_kind kind;
    const char *name;
    size_t line;
} parsed_row;

typedef struct {
    xm_fields fields;
    parsed_row *row;
    double *values; /* of the rows that have them */
    size_t count, valued, row_capacity, value_capacity;
} parsed_block;

/* Fields to pass over, and then fields of values. */
typedef struct {
    size_t skipped, taken;
} field_run;

typedef struct {
    const xm_dialect *dialect;
    const xm_layout *layout;
    const xm_table_request *request;
    field_run *run; /* the fields after the name; NULL when no line can be clean */
    size_t runs;
    size_t last_line; /* that the limit allows */
    parsed_block *parsed;
    xm_body *body;
    size_t link_capacity, value_capacity, line_capacity;
} body_reader;

static void plan_runs(body_reader *reader)
{
    const xm_layout *layout = reader->layout;
    const xm_dialect *dialect = reader->dialect;
    if (layout->name_field != 0 || dialect->indent || dialect->decimal_comma ||
        (reader->request && reader->request->key))
        return;
    reader->run = xm_alloc(layout->columns.count + 1, sizeof *reader->run);
    size_t next = 1;
    for (size_t column = 0; column < layout->columns.count; column++) {
        size_t field = layout->value_field[column];
        if (column == 0 || field != next)
            reader->run[reader->runs++].skipped = field - next;
        reader->run[reader->runs - 1].taken++;
        next = field + 1;
    }
    reader->run[reader->runs++].skipped = layout->width - next;
}

/* The end of the field at `at`, or NULL when it needs the careful path. */
static const char *skip_field(const char *at, char separator)
{
    if (*at == '"') {
        at = strchr(at + 1, '"');
        return at ? at + 1 : NULL;
    }
    if (*at == ' ')
        return NULL;
    const char *end = at;
    xm_scan_short_integer(&end);
    return *end == separator ? end : strchrnul(end, separator);
}

/* `at` is the separator before the first value. */
static const char *scan_values(const char *at, char separator, size_t count, double *values)
{
    for (size_t i = 0; i < count; i++) {
        if (*at++ != separator)
            return NULL;
        const char *end = at;
        values[i] = xm_scan_short_integer(&end);
        if (end == at || *end != separator)
            end = xm_number_scan(at, &values[i]);
        if (!end)
            return NULL;
        at = end;
    }
    return at;
}

/* The fast path. Returns the row's name, or NULL without changing the line. */
static const char *parse_clean_line(const body_reader *reader, char *line, double *values)
{
    char separator = reader->dialect->separator;
    bool quoted = *line == '"';
    char *name = line + quoted;
    /* The last two bytes start the no-break spaces. */
    const char stops[] = {'"', '\t', (char)(quoted ? '"' : separator), '\xc2', '\xe2', '\0'};
    char *name_end = name + strcspn(name, stops);
    if (name_end == name || (unsigned char)*name <= '#' || name_end[-1] == ' ' ||
        quoted != (*name_end == '"'))
        return NULL;
    const char *at = name_end + quoted;
    for (const field_run *run = reader->run; at && run < reader->run + reader->runs; run++) {
        for (size_t i = 0; at && i < run->skipped; i++)
            at = *at == separator ? skip_field(at + 1, separator) : NULL;
        at = at ? scan_values(at, separator, run->taken, values) : NULL;
        values += run->taken;
    }
    if (!at || *at != '\0')
        return NULL;
    *name_end = '\0';
    return name;
}

static int parse_values(const body_reader *reader, const xm_block *block, const xm_fields *fields,
                        double *values, xm_error *err)
{
    const xm_layout *layout = reader->layout;
    const xm_names *columns = &layout->columns;
    if (fields->count <= layout->value_field[columns->count - 1])
        return xm_block_fail(block, err,
                             "%zu fields where %zu are expected; is the file cut short?",
                             fields->count, layout->width);
    if (xm_fields_used(fields) > layout->width)
        return xm_block_fail(block, err, "%zu fields where %zu are expected; check the separators",
                             fields->count, layout->width);
    for (size_t column = 0; column < columns->count; column++) {
        const char *text = fields->field[layout->value_field[column]];
        const char *problem = xm_field_number(text, reader->dialect, &values[column]);
        if (problem)
            return xm_block_fail(block, err, "column '%s': '%.60s' %s", columns->name[column], text,
                                 problem);
    }
    return 0;
}

static row_kind kind_of_name(const body_reader *reader, const char *name)
{
    bool summary = reader->request ? xm_is_summary_row(name) : xm_field_names_totals(name);
    return summary ? ROW_SUMMARY : ROW_VALUES;
}

/* A line that starts with '#' is a row when it is laid out as one. */
static bool is_comment(const body_reader *reader, const xm_fields *fields)
{
    const xm_layout *layout = reader->layout;
    const char *first = xm_field(fields, layout->value_field[0]);
    return xm_fields_are_void(fields) && !xm_fields_are_totals(fields) &&
           (fields->filled < 2 || fields->count < layout->width ||
            !(xm_field_is_number(first) || (*first && xm_is_missing(first))));
}

/* Words with only empty cells beside them, such as a spreadsheet's footnote. */
static bool is_caption(const body_reader *reader, const xm_fields *fields)
{
    return fields->filled == 1 && fields->count >= reader->layout->width &&
           strchr(fields->field[0], ' ');
}

static int parse_any_line(const body_reader *reader, const xm_block *block, char *line,
                          xm_fields *fields, parsed_row *row, double *values, xm_error *err)
{
    bool balanced = xm_fields_split(fields, line, reader->dialect);
    const char *first = xm_field(fields, 0);
    row->name = xm_field(fields, reader->layout->name_field);
    if (is_comment(reader, fields)) {
        row->kind = ROW_VOID;
    } else if (xm_geo_ends_table(first)) {
        row->kind = ROW_END;
    } else if (kind_of_name(reader, first) == ROW_SUMMARY || is_caption(reader, fields)) {
        *row = (parsed_row){ROW_SUMMARY, first, row->line};
    } else if (reader->request && reader->request->key && xm_field_is_blank_name(row->name)) {
        row->kind = ROW_UNNAMED;
    } else if (!balanced) {
        return xm_block_fail(block, err,
                             "a quote opens a field and does not close on this line; remove the "
                             "quote, or the line break inside the field");
    } else if (*row->name == '\0') {
        return xm_block_fail(block, err, "the row has no name; name it or remove it");
    } else {
        row->kind = kind_of_name(reader, row->name);
        return parse_values(reader, block, fields, values, err);
    }
    return 0;
}

static int parse_block(void *context, xm_block *block, size_t worker, xm_error *err)
{
    const body_reader *reader = context;
    size_t width = reader->layout->columns.count;
    parsed_block parsed = reader->parsed[worker];
    int status = 0;
    parsed.count = parsed.valued = 0;
    for (char *line; status == 0 && (line = xm_block_line(block));) {
        if (*line == '\0')
            continue;
        XM_RESERVE(parsed.row, parsed.row_capacity, parsed.count + 1);
        XM_RESERVE(parsed.values, parsed.value_capacity, (parsed.valued + 1) * width);
        double *values = parsed.values + parsed.valued * width;
        parsed_row row = {.line = block->line, .kind = ROW_VOID};
        row.name = reader->run ? parse_clean_line(reader, line, values) : NULL;
        if (row.name)
            row.kind = kind_of_name(reader, row.name);
        else if (block->line > 1 || strncmp(line, "sep=", 4) != 0)
            status = parse_any_line(reader, block, line, &parsed.fields, &row, values, err);
        parsed.row[parsed.count] = row;
        parsed.count += row.kind != ROW_VOID;
        parsed.valued += row.kind == ROW_VALUES;
    }
    reader->parsed[worker] = parsed;
    return status;
}

static void stop_following(const xm_names *like, xm_body *body)
{
    body->names = xm_names_select(like, NULL, body->count);
    body->is_like = false;
}

static int add_row(body_reader *reader, const char *file, const parsed_row *row, xm_error *err)
{
    xm_body *body = reader->body;
    if (body->is_like) {
        const xm_names *like = reader->request->like;
        if (body->count == like->count || strcmp(row->name, like->name[body->count]) != 0)
            stop_following(like, body);
    }
    size_t index = body->is_like ? body->count : xm_names_add(&body->names, row->name);
    if (index != body->count && !(reader->request && reader->request->merges))
        return xm_fail_at(
            err, file, row->line, "'%s' is also the name of line %zu%s; %s", row->name,
            body->line[index],
            xm_looks_like_date(row->name)
                ? ", and looks like a gene symbol that a spreadsheet turned into a date"
                : "",
            reader->request ? "make row names unique, or merge such rows with "
                              "--duplicates in cage2cpm or mapids"
                            : "row names must be unique");
    body->link[body->count] = (xm_row_link){body->count, index};
    body->line[body->count++] = row->line;
    return 0;
}

static int merge_block(void *context, xm_block *block, size_t worker, xm_error *err)
{
    body_reader *reader = context;
    xm_body *body = reader->body;
    const parsed_block *parsed = &reader->parsed[worker];
    size_t rows = body->count + parsed->valued;
    size_t width = reader->layout->columns.count;
    if (block->line + block->lines > reader->last_line)
        return xm_fail_at(err, block->file, reader->last_line + 1,
                          "more rows than the limit of %zu", XM_MAX_ROWS);
    XM_RESERVE(body->line, reader->line_capacity, rows);
    XM_RESERVE(body->link, reader->link_capacity, rows);
    XM_RESERVE(body->values, reader->value_capacity, rows * width);
    memcpy(body->values + body->count * width, parsed->values,
           parsed->valued * width * sizeof(double));
    for (const parsed_row *row = parsed->row; row < parsed->row + parsed->count; row++) {
        if (row->kind == ROW_VALUES && add_row(reader, block->file, row, err) < 0)
            return -1;
        if (row->kind == ROW_SUMMARY)
            xm_names_add(&body->summaries, row->name);
        body->unnamed += row->kind == ROW_UNNAMED;
        body->closed |= row->kind == ROW_END;
    }
    return 0;
}

int xm_body_read(const xm_records *in, const xm_layout *layout, const xm_table_request *request,
                 xm_body *body, xm_error *err)
{
    body_reader reader = {.dialect = &in->preview.dialect,
                          .layout = layout,
                          .request = request,
                          .last_line = xm_text_line_number(in->text) + XM_MAX_ROWS,
                          .parsed = xm_alloc(xm_threads(), sizeof *reader.parsed),
                          .body = body};
    plan_runs(&reader);
    const xm_names *like = request ? request->like : NULL;
    body->is_like = like != NULL;
    int status = xm_text_blocks(in->text, parse_block, merge_block, &reader, err);
    if (like && body->is_like && body->count < like->count)
        stop_following(like, body);
    for (size_t worker = 0; worker < xm_threads(); worker++) {
        xm_fields_free(&reader.parsed[worker].fields);
        free(reader.parsed[worker].row);
        free(reader.parsed[worker].values);
    }
    free(reader.parsed);
    free(reader.run);
    return status;
}

void xm_body_free(xm_body *body)
{
    xm_names_free(&body->names);
    xm_names_free(&body->summaries);
    free(body->link);
    free(body->values);
    free(body->line);
    *body = (xm_body){0};
}

#include "libcommon/table/idmap.h"

#include <ctype.h>

#include "libcommon/base/accession.h"
#include "libcommon/base/number.h"
#include "libcommon/genome/bed.h"
#include "libcommon/table/dates.h"
#include "libcommon/table/geo.h"

/* GEO's platform tables join several values with this. */
static const char LIST_MARK[] = "///";

enum { BED_NAME = 3, BED_GENE = 6 };

/* An entry whose key has the stable ID of some rows. */
typedef struct {
    size_t row;    /* the row with exactly its key, or XM_NONE */
    size_t target; /* offset in `texts` */
    size_t next;   /* with the same stable ID, plus 1 */
} entry;

typedef struct {
    const xm_idmap_options *options;
    const xm_table *table;
    xm_records in;
    size_t width;
    xm_buffer texts; /* every line's fields, each with its NUL */
    xm_buffer id;
    xm_names stable;  /* of the table's rows */
    size_t *only_row; /* per stable ID: its row, or XM_NONE when it has several */
    size_t *group;    /* per row, an index into `stable` */
    size_t from, to;
    bool bed;
} map_reader;

static const char *stable_id(map_reader *reader, const char *name)
{
    reader->id.length = 0;
    xm_buffer_string(&reader->id, name);
    char *id = xm_buffer_text(&reader->id);
    for (char *at = id; reader->options->ignore_case && *at; at++)
        *at = (char)toupper((unsigned char)*at);
    id[xm_id_stem_length(id)] = '\0';
    return id;
}

/* True for BED with strands, which needs no header to show its columns. */
static bool is_promoter(const xm_fields *fields)
{
    int64_t position;
    return xm_bed_position(xm_field(fields, 1), &position) &&
           xm_bed_position(xm_field(fields, 2), &position) &&
           xm_field_is_one_of(xm_field(fields, 5), "+|-|.");
}

static void keep_line(map_reader *reader, const xm_fields *fields)
{
    for (size_t column = 0; column < reader->width; column++) {
        const char *text = xm_field(fields, column);
        text += reader->bed && strcmp(text, ".") == 0; /* BED's blank */
        xm_buffer_bytes(&reader->texts, text, strlen(text) + 1);
    }
}

/* The header is kept as a line too, since a dictionary may have none. */
static int read_lines(map_reader *reader, xm_error *err)
{
    xm_records *in = &reader->in;
    xm_geo geo = {0};
    in->text = xm_text_open(reader->options->path, err);
    int more = in->text ? xm_geo_skip_metadata(in->text, &geo, err) : -1;
    bool open_table = geo.found;
    xm_geo_free(&geo);
    if (more < 0 || xm_bed_from(in, in->text, err) < 0 || xm_records_header(in, NULL, err) < 0)
        return -1;
    const xm_preview_row *record = xm_bed_first_record(&in->preview);
    reader->bed = record && is_promoter(&record->fields);
    reader->width = in->header.count;
    if (in->header.count < 2)
        return xm_records_fail(in, err, "expected at least two columns: an ID and its new name");
    keep_line(reader, &in->header);
    while ((more = xm_records_next(in, err)) > 0) {
        if (xm_records_check_width(in, err) < 0)
            return -1;
        open_table &= !xm_geo_ends_table(xm_field(&in->row, 0));
        keep_line(reader, &in->row);
    }
    if (more == 0 && open_table)
        return xm_records_fail(in, err, "GEO's table has no end marker; download the file again");
    return more;
}

/* Cuts the first item off a list such as "A /// B", into `item`. Returns NULL at the end. */
static const char *next_item(const char **list, xm_buffer *item)
{
    const char *from = *list;
    const char *mark = from ? strstr(from, LIST_MARK) : NULL;
    *list = mark ? mark + strlen(LIST_MARK) + strspn(mark + strlen(LIST_MARK), " ") : NULL;
    if (!mark)
        return from;
    while (mark > from && mark[-1] == ' ')
        mark--;
    item->length = 0;
    xm_buffer_bytes(item, from, (size_t)(mark - from));
    return xm_buffer_text(item);
}

static const char *next_text(const char *text)
{
    return text + strlen(text) + 1;
}

/* The column that holds most of the table's IDs; the first of equals. */
static size_t best_matching_column(map_reader *reader, size_t first)
{
    enum { UNRIVALLED = 5000 }; /* matches, with none in any other column */
    size_t words = reader->stable.count / 64 + 1;
    uint64_t *seen = xm_alloc(reader->width, words * sizeof *seen);
    size_t *matches = xm_alloc(reader->width, sizeof *matches);
    const char *end = reader->texts.data + reader->texts.length;
    size_t column = 0;
    size_t total = 0;
    for (const char *text = reader->texts.data; text < end; text = next_text(text)) {
        size_t group = column == reader->to || xm_field_is_blank_name(text)
                           ? XM_NONE
                           : xm_names_find(&reader->stable, stable_id(reader, text));
        if (group != XM_NONE) {
            uint64_t *word = &seen[column * words + group / 64];
            size_t added = ~*word >> group % 64 & 1;
            *word |= (uint64_t)1 << group % 64;
            matches[column] += added;
            total += added;
            if (total >= UNRIVALLED && matches[column] == total)
                break;
        }
        column = column + 1 == reader->width ? 0 : column + 1;
    }
    size_t best = first + (first == reader->to && first + 1 < reader->width);
    for (column = best; column < reader->width; column++)
        best = matches[column] > matches[best] ? column : best;
    free(seen);
    free(matches);
    return best;
}

/* Promoters lead to their genes, and genes to their promoters. */
static int choose_in_bed(map_reader *reader, xm_error *err)
{
    xm_column_kinds genes = xm_preview_kinds(&reader->in.preview, 0, BED_GENE);
    reader->to = reader->from == BED_NAME ? BED_GENE : BED_NAME;
    if (reader->width > BED_GENE && genes.numbers <= genes.texts)
        return 0;
    return xm_fail(err,
                   "%s: has no gene symbols in column 7; add them with mkpromoters, or choose "
                   "another column with --to",
                   xm_text_name(reader->in.text));
}

static int choose_target_column(map_reader *reader, size_t first, xm_error *err)
{
    const xm_fields *header = &reader->in.header;
    xm_names others = {0};
    size_t preferred = XM_NONE;
    for (size_t column = first; column < reader->width; column++) {
        const char *name = header->field[column];
        if (column == reader->from || *name == '\0')
            continue;
        xm_names_add(&others, name);
        reader->to = column;
        if (xm_field_is_one_of(name, "promoter") ||
            (preferred == XM_NONE &&
             xm_field_is_one_of(name, "symbol|gene symbol|gene_symbol|gene name|gene_name|"
                                      "hgnc_symbol|external_gene_name")))
            preferred = column;
    }
    if (others.count != 1)
        reader->to = preferred;
    if (reader->to == XM_NONE)
        xm_error_set(
            err, xm_text_name(reader->in.text), 0,
            "the table's names are in the column '%s'; choose the new ones among %s with --to",
            header->field[reader->from], xm_names_examples(&others).text);
    xm_names_free(&others);
    return reader->to == XM_NONE ? -1 : 0;
}

static int choose_columns(map_reader *reader, xm_error *err)
{
    const xm_idmap_options *options = reader->options;
    const xm_records *in = &reader->in;
    size_t first = is_promoter(&in->header) && strncmp(in->header.field[0], "chr", 3) == 0
                       ? BED_NAME
                       : reader->width > 2 && xm_records_start_with_row_numbers(in);
    reader->to = XM_NONE;
    if ((options->to && xm_records_column(in, "--to", options->to, &reader->to, err) < 0) ||
        (options->from && xm_records_column(in, "--from", options->from, &reader->from, err) < 0))
        return -1;
    if (!options->from)
        reader->from = best_matching_column(reader, first);
    if (!options->to && reader->bed && (reader->from == BED_NAME || reader->from == BED_GENE))
        return choose_in_bed(reader, err);
    return options->to ? 0 : choose_target_column(reader, first, err);
}

typedef struct {
    entry *entry;
    size_t count, capacity;
    size_t *head, *tail; /* per group, an entry plus 1 */
    xm_names examples;   /* of keys */
} entry_index;

static void add_entry(map_reader *reader, const char *key, const char *target, entry_index *index)
{
    enum { EXAMPLES = 10 };
    if (xm_field_is_blank_name(key))
        return;
    size_t group = xm_names_find(&reader->stable, stable_id(reader, key));
    if (group == XM_NONE) {
        if (index->examples.count < EXAMPLES)
            xm_names_add(&index->examples, key);
        return;
    }
    const xm_names *rows = &reader->table->rows;
    size_t row = reader->only_row[group];
    if (row == XM_NONE)
        row = xm_names_find(rows, key);
    else if (strcmp(rows->name[row], key) != 0)
        row = XM_NONE;
    XM_RESERVE(index->entry, index->capacity, index->count + 1);
    index->entry[index->count++] =
        (entry){.row = row, .target = (size_t)(target - reader->texts.data)};
    *(index->tail[group] ? &index->entry[index->tail[group] - 1].next : &index->head[group]) =
        index->count;
    index->tail[group] = index->count;
}

static void index_entries(map_reader *reader, entry_index *index)
{
    index->head = xm_alloc(reader->stable.count, sizeof *index->head);
    XM_RESERVE(index->entry, index->capacity, reader->stable.count);
    index->tail = xm_alloc(reader->stable.count, sizeof *index->tail);
    xm_buffer item = {0};
    const char *end = reader->texts.data + reader->texts.length;
    for (const char *text = reader->texts.data; text < end;) {
        const char *keys = NULL;
        const char *target = NULL;
        for (size_t column = 0; column < reader->width; column++, text = next_text(text)) {
            keys = column == reader->from ? text : keys;
            target = column == reader->to ? text : target;
        }
        for (const char *key; (key = next_item(&keys, &item));)
            add_entry(reader, key, target, index);
    }
    xm_buffer_free(&item);
}

static bool has_own_entry(const entry_index *index, size_t group, size_t row)
{
    size_t at = index->head[group];
    while (at && index->entry[at - 1].row != row)
        at = index->entry[at - 1].next;
    return at != 0;
}

static void list_targets(const map_reader *reader, const entry_index *index, xm_idmap *map)
{
    size_t rows = reader->table->rows.count;
    size_t *last_row = NULL; /* per target, the last row that listed it */
    size_t count = 0, capacity = 0, target_capacity = 0;
    xm_buffer item = {0};
    map->start = xm_alloc(rows + 1, sizeof *map->start);
    for (size_t row = 0; row < rows; row++) {
        bool own = has_own_entry(index, reader->group[row], row);
        for (size_t at = index->head[reader->group[row]]; at; at = index->entry[at - 1].next) {
            const entry *found = &index->entry[at - 1];
            const char *list = own && found->row != row ? NULL : reader->texts.data + found->target;
            for (const char *name; (name = next_item(&list, &item));) {
                size_t known = map->targets.count;
                size_t target =
                    xm_field_is_blank_name(name) ? XM_NONE : xm_names_add(&map->targets, name);
                XM_RESERVE(last_row, target_capacity, known + 1);
                if (target == XM_NONE || (target < known && last_row[target] == row))
                    continue;
                last_row[target] = row;
                XM_RESERVE(map->target, capacity, count + 1);
                map->target[count++] = target;
            }
        }
        map->start[row + 1] = count;
    }
    xm_buffer_free(&item);
    free(last_row);
}

/* An ID is in the table or ends in digits; a column's name is not and seldom does. */
static bool first_line_is_header(map_reader *reader)
{
    const char *key = reader->in.header.field[reader->from];
    size_t length = strlen(key);
    bool numbered = length >= 2 && xm_is_digit(key[length - 1]) &&
                    (xm_is_digit(key[length - 2]) || key[length - 2] == '.');
    return !numbered && !is_promoter(&reader->in.header) &&
           xm_names_find(&reader->stable, stable_id(reader, key)) == XM_NONE;
}

static char *name_column(const map_reader *reader, size_t column, bool has_header)
{
    const char *name = reader->in.header.field[column];
    name += strspn(name, "# ");
    return has_header && *name ? xm_strdup(name) : xm_format("column %zu", column + 1);
}

static int match_rows(map_reader *reader, xm_idmap *map, xm_error *err)
{
    const xm_table *table = reader->table;
    const char *file = xm_text_name(reader->in.text);
    entry_index index = {0};
    index_entries(reader, &index);
    list_targets(reader, &index, map);
    map->has_header = first_line_is_header(reader);
    map->from = name_column(reader, reader->from, map->has_header);
    map->to = name_column(reader, reader->to, map->has_header);
    if (index.count == 0)
        xm_names_mismatch("row name", table->file, &table->rows, file, &index.examples, err);
    else if (map->targets.count == 0)
        xm_error_set(err, file, 0, "'%s' is blank for every row of %s; choose another with --to",
                     map->to, table->file);
    xm_warn_of_dates(&map->targets, file);
    free(index.entry);
    free(index.head);
    free(index.tail);
    xm_names_free(&index.examples);
    return map->targets.count ? 0 : -1;
}

int xm_idmap_read(const xm_idmap_options *options, const xm_table *table, xm_idmap *map,
                  xm_error *err)
{
    map_reader reader = {.options = options,
                         .table = table,
                         .only_row = xm_alloc(table->rows.count, sizeof *reader.only_row),
                         .group = xm_alloc(table->rows.count, sizeof *reader.group)};
    for (size_t row = 0; row < table->rows.count; row++) {
        size_t known = reader.stable.count;
        reader.group[row] = xm_names_add(&reader.stable, stable_id(&reader, table->rows.name[row]));
        reader.only_row[reader.group[row]] = reader.group[row] == known ? row : XM_NONE;
    }
    int status = -1;
    if (read_lines(&reader, err) == 0 && choose_columns(&reader, err) == 0)
        status = match_rows(&reader, map, err);
    xm_records_close(&reader.in);
    xm_buffer_free(&reader.texts);
    xm_buffer_free(&reader.id);
    xm_names_free(&reader.stable);
    free(reader.group);
    free(reader.only_row);
    return status;
}

void xm_idmap_free(xm_idmap *map)
{
    free(map->from);
    free(map->to);
    xm_names_free(&map->targets);
    free(map->start);
    free(map->target);
    *map = (xm_idmap){0};
}

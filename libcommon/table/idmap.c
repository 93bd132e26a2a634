#include "libcommon/table/idmap.h"

#include <ctype.h>

#include "libcommon/base/accession.h"
#include "libcommon/base/number.h"
#include "libcommon/base/parallel.h"
#include "libcommon/genome/bed.h"
#include "libcommon/table/dates.h"
#include "libcommon/table/geo.h"

/* GEO's platform tables join several values with this. */
static const char LIST_MARK[] = "///";

enum { BED_NAME = 3, BED_GENE = 6 };

/* Names on their way to a look-up, which is faster for many at once. */
typedef struct {
    xm_buffer texts; /* each with its NUL */
    size_t count;
} name_queue;

typedef struct {
    const xm_idmap_options *options;
    const xm_table *table;
    xm_records in;
    size_t width;
    xm_buffer texts; /* every line's fields, each with its NUL */
    name_queue scratch;
    xm_names stable; /* of the table's rows */
    size_t *group;   /* per row, an index into `stable` */
    size_t from, to;
    bool bed;
} map_reader;

static const char *next_text(const char *text)
{
    return text + strlen(text) + 1;
}

static char *enqueue(name_queue *queue, const char *name, size_t length)
{
    xm_buffer_bytes(&queue->texts, name, length);
    xm_buffer_char(&queue->texts, '\0');
    queue->count++;
    return queue->texts.data + queue->texts.length - length - 1;
}

static const char *enqueue_stable_id(const map_reader *reader, name_queue *queue, const char *name,
                                     size_t length)
{
    char *id = enqueue(queue, name, length);
    for (char *at = id; reader->options->ignore_case && *at; at++)
        *at = (char)toupper((unsigned char)*at);
    size_t stem = xm_id_stem_length(id);
    id[stem] = '\0';
    queue->texts.length -= length - stem;
    return id;
}

/* Empties the queue, and returns each name's index in `names`, which gains the new ones if `add`.
 */
static size_t *look_up(name_queue *queue, xm_names *names, bool add)
{
    enum { BATCH = 64 };
    size_t *index = xm_alloc(queue->count, sizeof *index);
    const char *text = queue->texts.data;
    for (size_t first = 0; first < queue->count; first += BATCH) {
        const char *batch[BATCH];
        size_t count = XM_MIN(BATCH, queue->count - first);
        for (size_t i = 0; i < count; i++, text = next_text(text))
            batch[i] = text;
        xm_names_find_each(names, batch, count, index + first);
        for (size_t i = 0; add && i < count; i++) {
            if (index[first + i] == XM_NONE)
                index[first + i] = xm_names_add(names, batch[i]);
        }
    }
    xm_buffer_free(&queue->texts);
    queue->count = 0;
    return index;
}

/* The index of a name's stable ID among those of the table, or XM_NONE. */
static size_t find_group(map_reader *reader, const char *name)
{
    reader->scratch.texts.length = 0;
    return xm_names_find(&reader->stable,
                         enqueue_stable_id(reader, &reader->scratch, name, strlen(name)));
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

/* Cuts the first item off a list such as "A /// B", and gives its length. NULL at the end. */
static const char *next_item(const char **list, size_t *length)
{
    const char *from = *list;
    if (!from)
        return NULL;
    const char *end = strchrnul(from, *LIST_MARK);
    const char *mark = *end ? strstr(end, LIST_MARK) : NULL;
    *list = mark ? mark + strlen(LIST_MARK) + strspn(mark + strlen(LIST_MARK), " ") : NULL;
    end = mark ? mark : end + strlen(end);
    while (end > from && end[-1] == ' ')
        end--;
    *length = (size_t)(end - from);
    return from;
}

static bool is_blank_item(const char *item, size_t length)
{
    char text[sizeof "#N/A"] = "";
    return length < sizeof text && xm_field_is_blank_name(memcpy(text, item, length));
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
                           : find_group(reader, text);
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

/* A key of the dictionary. Both texts lie in the reader's. */
typedef struct {
    const char *key, *targets;
    size_t length; /* of the key */
} entry;

typedef struct {
    entry *entry;
    size_t count, capacity;
    xm_lists of_group; /* the entries with each stable ID */
} entry_index;

static entry_index index_entries(map_reader *reader)
{
    entry_index index = {0};
    name_queue ids = {0};
    XM_RESERVE(index.entry, index.capacity, reader->stable.count);
    const char *end = reader->texts.data + reader->texts.length;
    for (const char *text = reader->texts.data; text < end;) {
        const char *keys = NULL;
        entry added = {0};
        for (size_t column = 0; column < reader->width; column++, text = next_text(text)) {
            keys = column == reader->from ? text : keys;
            added.targets = column == reader->to ? text : added.targets;
        }
        while ((added.key = next_item(&keys, &added.length))) {
            if (is_blank_item(added.key, added.length))
                continue;
            enqueue_stable_id(reader, &ids, added.key, added.length);
            XM_RESERVE(index.entry, index.capacity, index.count + 1);
            index.entry[index.count++] = added;
        }
    }
    size_t *group = look_up(&ids, &reader->stable, false);
    xm_pairs pairs = {0};
    for (size_t i = 0; i < index.count; i++) {
        if (group[i] != XM_NONE)
            xm_pairs_add(&pairs, group[i], i);
    }
    free(group);
    index.of_group = xm_lists_make(&pairs, reader->stable.count);
    return index;
}

static bool has_key(const entry *found, const char *name)
{
    return strncmp(name, found->key, found->length) == 0 && name[found->length] == '\0';
}

static void enqueue_targets(const entry_index *index, size_t group, const char *name,
                            name_queue *targets)
{
    bool own = false;
    XM_FOR_LIST (at, &index->of_group, group)
        own = own ||
              (xm_list_length(&index->of_group, group) > 1 && has_key(&index->entry[*at], name));
    XM_FOR_LIST (at, &index->of_group, group) {
        const entry *found = &index->entry[*at];
        const char *list = own && !has_key(found, name) ? NULL : found->targets;
        size_t length;
        for (const char *target; (target = next_item(&list, &length));) {
            if (!is_blank_item(target, length))
                enqueue(targets, target, length);
        }
    }
}

static void list_targets(const map_reader *reader, const entry_index *index, xm_idmap *map)
{
    const xm_names *rows = &reader->table->rows;
    name_queue targets = {0};
    xm_lists *lists = &map->of_row;
    *lists = (xm_lists){rows->count, xm_alloc(rows->count + 1, sizeof *lists->start), NULL};
    for (size_t row = 0; row < rows->count; row++) {
        enqueue_targets(index, reader->group[row], rows->name[row], &targets);
        lists->start[row + 1] = targets.count;
    }
    size_t *target = look_up(&targets, &map->targets, true);
    lists->item = xm_alloc(lists->start[rows->count], sizeof *lists->item);
    for (size_t i = 0; i < lists->start[rows->count]; i++)
        lists->item[i] = (uint32_t)target[i];
    free(target);
    xm_lists_drop_repeats(lists, map->targets.count);
}

static void report_mismatch(const map_reader *reader, const entry_index *index, xm_error *err)
{
    enum { EXAMPLES = 10 };
    xm_names keys = {0};
    for (size_t i = 0; i < index->count && keys.count < EXAMPLES; i++) {
        char *key = xm_strndup(index->entry[i].key, index->entry[i].length);
        xm_names_add(&keys, key);
        free(key);
    }
    xm_names_mismatch("row name", reader->table->file, &reader->table->rows,
                      xm_text_name(reader->in.text), &keys, err);
    xm_names_free(&keys);
}

/* An ID is in the table or ends in digits; a column's name is not and seldom does. */
static bool first_line_is_header(map_reader *reader)
{
    const char *key = reader->in.header.field[reader->from];
    size_t length = strlen(key);
    bool numbered = length >= 2 && xm_is_digit(key[length - 1]) &&
                    (xm_is_digit(key[length - 2]) || key[length - 2] == '.');
    return !numbered && !is_promoter(&reader->in.header) && find_group(reader, key) == XM_NONE;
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
    entry_index index = index_entries(reader);
    list_targets(reader, &index, map);
    map->has_header = first_line_is_header(reader);
    map->from = name_column(reader, reader->from, map->has_header);
    map->to = name_column(reader, reader->to, map->has_header);
    if (index.of_group.start[reader->stable.count] == 0)
        report_mismatch(reader, &index, err);
    else if (map->targets.count == 0)
        xm_error_set(err, file, 0, "'%s' is blank for every row of %s; choose another with --to",
                     map->to, table->file);
    xm_warn_of_dates(&map->targets, file);
    free(index.entry);
    xm_lists_free(&index.of_group);
    return map->targets.count ? 0 : -1;
}

static void group_rows(map_reader *reader)
{
    const xm_names *rows = &reader->table->rows;
    name_queue ids = {0};
    for (size_t row = 0; row < rows->count; row++)
        enqueue_stable_id(reader, &ids, rows->name[row], strlen(rows->name[row]));
    reader->group = look_up(&ids, &reader->stable, true);
}

typedef struct {
    map_reader *reader;
    int status;
    xm_error *err;
} first_steps;

static void take_first_step(void *context, size_t index, size_t worker)
{
    (void)worker;
    first_steps *job = context;
    if (index == 0)
        job->status = read_lines(job->reader, job->err);
    else
        group_rows(job->reader);
}

int xm_idmap_read(const xm_idmap_options *options, const xm_table *table, xm_idmap *map,
                  xm_error *err)
{
    map_reader reader = {.options = options, .table = table};
    first_steps job = {&reader, 0, err};
    xm_parallel_for(2, take_first_step, &job);
    int status = -1;
    if (job.status == 0 && choose_columns(&reader, err) == 0)
        status = match_rows(&reader, map, err);
    xm_records_close(&reader.in);
    xm_buffer_free(&reader.texts);
    xm_buffer_free(&reader.scratch.texts);
    xm_names_free(&reader.stable);
    free(reader.group);
    return status;
}

void xm_idmap_free(xm_idmap *map)
{
    free(map->from);
    free(map->to);
    xm_names_free(&map->targets);
    xm_lists_free(&map->of_row);
    *map = (xm_idmap){0};
}

#include "libcommon/genome/bed.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "libcommon/base/cpu.h"
#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"

static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && (text[length] == ' ' || text[length] == '\0');
}

int xm_bed_open(xm_records *in, const char *path, xm_error *err)
{
    return xm_bed_from(in, xm_text_open(path, err), err);
}

int xm_bed_from(xm_records *in, xm_text *text, xm_error *err)
{
    *in = (xm_records){.text = text};
    for (const char *next; in->text && (next = xm_text_peek(in->text, 1, err));) {
        char *line;
        if (!starts_with_word(next, "track") && !starts_with_word(next, "browser"))
            return xm_records_from(in, in->text, err);
        if (xm_text_line(in->text, &line, err) < 0)
            break;
    }
    return -1;
}

/* A bit for each of the 64 bytes at `text` that equals `wanted`. */
XM_INLINE uint64_t find_bytes(const char *text, char wanted)
{
    uint64_t found = 0;
#ifdef __SSE2__
    for (int i = 0; i < XM_BLOCK_PADDING; i += 16) {
        __m128i equal =
            _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(text + i)), _mm_set1_epi8(wanted));
        found |= (uint64_t)_mm_movemask_epi8(equal) << i;
    }
#else
    for (int i = 0; i < XM_BLOCK_PADDING; i++)
        found |= (uint64_t)(text[i] == wanted) << i;
#endif
    return found;
}

/* Puts where each of the first `needed` fields ends in `ends`. Sets *next to the following line if
 * this one has `width` fields. */
XM_VECTORISED(find_field_ends, (char *line, size_t width, size_t needed, char **ends, char **next),
              (line, width, needed, ends, next))
{
    size_t seen = 0;
    for (char *at = line;; at += XM_BLOCK_PADDING) {
        uint64_t feeds = find_bytes(at, '\n');
        uint64_t cuts = (find_bytes(at, '\t') | feeds) & (feeds ^ (feeds - 1));
        size_t field = seen;
        seen += (size_t)__builtin_popcountll(cuts);
        for (; field < XM_MIN(seen, needed); field++, cuts &= cuts - 1)
            ends[field] = at + __builtin_ctzll(cuts);
        if (feeds) {
            *next = seen == width ? at + __builtin_ctzll(feeds) + 1 : NULL;
            return;
        }
    }
}

bool xm_bed_split_clean(xm_block *block, size_t width, size_t needed, xm_fields *fields)
{
    XM_RESERVE(fields->field, fields->capacity, needed);
    char **field = fields->field;
    char *next;
    find_field_ends(block->at, width, needed, field, &next);
    if (!next || needed > width)
        return false;
    char *start = block->at;
    for (size_t i = 0; i < needed; start = field[i++] + 1) {
        if ((signed char)*start <= '#' || (signed char)field[i][-1] <= ' ')
            return false;
    }
    start = block->at;
    for (size_t i = 0; i < needed; i++) {
        char *end = field[i];
        *end = '\0';
        field[i] = start;
        start = end + 1;
    }
    fields->count = fields->filled = needed;
    block->at = next;
    block->line++;
    return true;
}

bool xm_bed_is_void(const xm_fields *fields)
{
    const char *first = xm_field(fields, 0);
    return xm_fields_are_void(fields) || starts_with_word(first, "track") ||
           starts_with_word(first, "browser");
}

static bool is_stranded(const char *text)
{
    return strcmp(text, "+") == 0 || strcmp(text, "-") == 0;
}

bool xm_bed_is_heading(const xm_fields *fields)
{
    double value;
    const char *second = xm_field(fields, 1);
    const char *third = xm_field(fields, 2);
    /* A row that has lost its positions, or CAGEr's with a strand in column 3, is damaged data. */
    bool unknown = *second && xm_is_missing(second);
    return !xm_number_parse(second, &value) && !strpbrk(third, "0123456789") && !unknown &&
           !is_stranded(third);
}

const xm_preview_row *xm_bed_first_record(const xm_preview *preview)
{
    for (size_t i = 0; i < preview->count; i++) {
        const xm_fields *fields = &preview->row[i].fields;
        if (!xm_bed_is_void(fields) && !xm_bed_is_heading(fields))
            return &preview->row[i];
    }
    return NULL;
}

static bool parse_any_position(const char *text, int64_t *position)
{
    double number;
    if (xm_field_number(text, &(xm_dialect){.grouping = ','}, &number) ||
        !(number >= 0 && number <= (double)XM_MAX_POSITION))
        return false;
    *position = (int64_t)number;
    return (double)*position == number;
}

XM_INLINE bool parse_position(const char *text, int64_t *position)
{
    enum { MOST_DIGITS = 12 };
    uint64_t value = 0;
    size_t digits = 0;
    for (uint64_t digit; (digit = (uint64_t)(unsigned char)text[digits] - '0') < 10; digits++)
        value = value * 10 + digit;
    *position = (int64_t)value;
    return (digits - 1 < MOST_DIGITS && text[digits] == '\0') || parse_any_position(text, position);
}

bool xm_bed_position(const char *text, int64_t *position)
{
    return parse_position(text, position);
}

int xm_bed_span(const xm_fields *fields, const char *file, size_t line, xm_interval *interval,
                xm_error *err)
{
    if (fields->count < 3 || *fields->field[0] == '\0')
        return xm_fail_at(err, file, line, "expected BED columns: chromosome, start and end");
    int64_t *bound[] = {&interval->start, &interval->end};
    for (size_t i = 0; i < 2; i++) {
        const char *text = fields->field[i + 1];
        if (!parse_position(text, bound[i]))
            return xm_fail_at(err, file, line,
                              "the %s '%.40s' is not a whole number from 0 to 2^40; correct it",
                              i ? "end" : "start", text);
    }
    if (interval->end < interval->start)
        return xm_fail_at(err, file, line, "the end lies before the start; swap them");
    return 0;
}

int xm_bed_strand(const xm_fields *fields, const char *file, size_t line, xm_interval *interval,
                  xm_error *err)
{
    const char *strand = xm_field(fields, 5);
    interval->strand = (char)(is_stranded(strand) ? *strand : '.');
    if (is_stranded(strand))
        return 0;
    if (is_stranded(xm_field(fields, 4)) || is_stranded(xm_field(fields, 3)))
        return xm_fail_at(err, file, line,
                          "the strand comes before column 6; add the missing %s column",
                          is_stranded(xm_field(fields, 4)) ? "score" : "name and score");
    if (*strand && strcmp(strand, ".") != 0 && strcmp(strand, "*") != 0)
        return xm_fail_at(err, file, line, "the strand '%.40s' in column 6 is not +, - or .",
                          strand);
    return 0;
}

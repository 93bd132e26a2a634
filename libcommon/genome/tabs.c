#include "libcommon/genome/tabs.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "libcommon/base/cpu.h"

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

typedef struct {
    size_t fields;
    char *feed;
} line_extent;

/* Puts where each of the first `needed` fields ends in `ends`. */
XM_VECTORISED(find_field_ends, (char *line, size_t needed, char **ends, line_extent *extent),
              (line, needed, ends, extent))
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
            *extent = (line_extent){seen, at + __builtin_ctzll(feeds)};
            return;
        }
    }
}

/* Turns the first `count` of the fields' ends into their starts. */
XM_INLINE void consume_line(xm_block *block, char *feed, size_t count, xm_fields *fields)
{
    char **field = fields->field;
    char *start = block->at;
    for (size_t i = 0; i < count; i++) {
        char *end = field[i];
        *end = '\0';
        field[i] = start;
        start = end + 1;
    }
    *feed = '\0';
    fields->count = fields->filled = count;
    block->at = feed + 1;
    block->line++;
}

void xm_tabs_split(xm_block *block, xm_fields *fields)
{
    line_extent line = {0};
    do {
        XM_RESERVE(fields->field, fields->capacity, line.fields);
        find_field_ends(block->at, fields->capacity, fields->field, &line);
    } while (line.fields > fields->capacity);
    consume_line(block, line.feed, line.fields, fields);
}

bool xm_tabs_split_clean(xm_block *block, size_t width, size_t needed, xm_fields *fields)
{
    XM_RESERVE(fields->field, fields->capacity, needed);
    char **end = fields->field;
    line_extent line;
    find_field_ends(block->at, needed, end, &line);
    if (line.fields != width || needed > width)
        return false;
    const char *start = block->at;
    for (size_t i = 0; i < needed; start = end[i++] + 1) {
        if ((signed char)*start <= '#' || (signed char)end[i][-1] <= ' ')
            return false;
    }
    consume_line(block, line.feed, needed, fields);
    return true;
}

#include <htslib/hts_endian.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/number.h"
#include "libcommon/reads/text_reads.h"

enum { QNAME, FLAG, RNAME, POS, MAPQ, CIGAR, RNEXT, PNEXT, TLEN, SEQ, QUAL, FIXED_FIELDS };

static bool is_header(const char *line)
{
    return line[0] == '@' && line[1] && line[2] && line[3] == '\t';
}

bool xm_sam_starts(const char *start)
{
    start += strspn(start, " \t\n");
    if (is_header(start))
        return true;
    const char *cigar = NULL;
    size_t tabs = 0;
    for (const char *at = start; *at && *at != '\n'; at++) {
        if (*at == '\t' && ++tabs == CIGAR)
            cigar = at + 1;
    }
    if (tabs + 1 < FIXED_FIELDS)
        return false;
    size_t digits = strspn(cigar, "0123456789");
    return digits > 0 ? strchr(BAM_CIGAR_STR, cigar[digits]) != NULL : *cigar == '*';
}

/* Ends the field at *rest, and moves *rest to the next one or to NULL. */
static char *cut_field(char **rest)
{
    char *field = *rest;
    *rest = strchr(field, '\t');
    if (*rest)
        *(*rest)++ = '\0';
    return field;
}

static bool parse_within(const char *text, int64_t least, int64_t most, int64_t *value)
{
    return xm_integer_parse(text, value) && *value >= least && *value <= most;
}

static int parse_header(char *line, const xm_block *block, xm_line_reader *reader, xm_error *err)
{
    if (strcmp(cut_field(&line), "@SQ") != 0)
        return 0;
    while (line) {
        const char *field = cut_field(&line);
        int64_t length;
        if (strncmp(field, "LN:", 3) != 0)
            continue;
        if (!parse_within(field + 3, 0, XM_MAX_POSITION, &length))
            return xm_block_fail(block, err, "'%.40s' is not a length up to 2^40; correct it",
                                 field);
        reader->genome_length += (double)length;
    }
    return 0;
}

static bool parse_cigar(const char *text, xm_line_reader *reader, xm_sam_record *alignment)
{
    char *end = NULL;
    ssize_t operations = sam_parse_cigar(text, &end, &reader->cigar, &reader->cigar_capacity);
    if (operations < 0 || (strcmp(text, "*") != 0 && (operations == 0 || *end != '\0')))
        return false;
    alignment->operations = (size_t)operations;
    for (size_t i = 0; i < alignment->operations; i++)
        u32_to_le(reader->cigar[i], (uint8_t *)&reader->cigar[i]);
    alignment->cigar = (const uint8_t *)reader->cigar;
    return true;
}

/* Returns the first field that is wrong, or FIXED_FIELDS. */
static size_t parse_fixed(char *const *field, xm_line_reader *reader, xm_sam_record *alignment)
{
    int64_t flags, quality;
    if (!parse_within(field[FLAG], 0, UINT16_MAX, &flags))
        return FLAG;
    if (!parse_within(field[POS], 0, XM_MAX_POSITION, &alignment->position))
        return POS;
    if (!parse_within(field[MAPQ], 0, UINT8_MAX, &quality))
        return MAPQ;
    if (!parse_cigar(field[CIGAR], reader, alignment))
        return CIGAR;
    if (!parse_within(field[PNEXT], 0, XM_MAX_POSITION, &alignment->mate_position))
        return PNEXT;
    if (!parse_within(field[TLEN], -XM_MAX_POSITION, XM_MAX_POSITION, &alignment->template_length))
        return TLEN;
    alignment->position--;
    alignment->mate_position--;
    alignment->flags = (uint16_t)flags;
    alignment->quality = (uint8_t)quality;
    alignment->name = field[QNAME];
    alignment->name_length = (size_t)(field[FLAG] - field[QNAME] - 1);
    alignment->chromosome =
        strcmp(field[RNAME], "*") == 0 ? XM_NONE : xm_line_reader_chromosome(reader, field[RNAME]);
    alignment->mate_is_on_chromosome =
        strcmp(field[RNEXT], "=") == 0 || strcmp(field[RNEXT], field[RNAME]) == 0;
    if (*field[SEQ] && *field[SEQ] != '*') {
        alignment->first_base = seq_nt16_str[seq_nt16_table[(uint8_t)*field[SEQ]]];
        alignment->last_base = seq_nt16_str[seq_nt16_table[(uint8_t)field[QUAL][-2]]];
    }
    return FIXED_FIELDS;
}

static int parse_tags(char *rest, const xm_block *block, xm_sam_record *alignment, xm_error *err)
{
    enum { PREFIX = sizeof "NH:i:" - 1 };
    while (rest) {
        const char *tag = cut_field(&rest);
        bool valid = true;
        if (*tag == 'N' && strncmp(tag, "NH:i:", PREFIX) == 0)
            valid = xm_integer_parse(tag + PREFIX, &alignment->places);
        else if (*tag == 'H' && strncmp(tag, "HI:i:", PREFIX) == 0)
            valid = xm_integer_parse(tag + PREFIX, &alignment->place);
        else if (*tag == 'M' && strncmp(tag, "MD:Z:", PREFIX) == 0)
            alignment->mismatches = tag + PREFIX;
        if (!valid)
            return xm_block_fail(block, err, "the tag '%.40s' holds no whole number; correct it",
                                 tag);
    }
    return 0;
}

static int parse_line(const void *layout, xm_block *block, xm_line_reader *reader, xm_error *err)
{
    static const char *const names[] = {"QNAME", "FLAG",  "RNAME", "POS", "MAPQ",
                                        "CIGAR", "RNEXT", "PNEXT", "TLEN"};
    (void)layout;
    char *rest = xm_block_line(block);
    for (char *end = block->at - 1; end > rest && end[-1] == ' ';)
        *--end = '\0';
    if (rest[strspn(rest, " \t")] == '\0')
        return 0;
    if (is_header(rest))
        return parse_header(rest, block, reader, err);
    char *field[FIXED_FIELDS];
    for (size_t i = 0; i < FIXED_FIELDS; i++) {
        if (!rest)
            return xm_block_fail(block, err,
                                 "SAM needs 11 tab-separated fields, and the line has %zu; is the "
                                 "file cut short?",
                                 i);
        field[i] = cut_field(&rest);
    }
    xm_sam_record alignment = {0};
    size_t wrong = parse_fixed(field, reader, &alignment);
    if (wrong != FIXED_FIELDS)
        return xm_block_fail(block, err, "'%.40s' is not a valid %s; correct it", field[wrong],
                             names[wrong]);
    if (parse_tags(rest, block, &alignment, err) < 0)
        return -1;
    const char *problem =
        xm_sam_record_visit(&alignment, reader->sink, &reader->room, reader->worker);
    return problem ? xm_block_fail(block, err, "the read %s", problem) : 0;
}

int xm_sam_reads(xm_text *text, const xm_read_sink *sink, double *genome_length, xm_error *err)
{
    return xm_text_reads(text, parse_line, NULL, sink, genome_length, err);
}

/* What all BED-like files share. */
#ifndef XM_BED_H
#define XM_BED_H

#include "libcommon/genome/intervals.h"
#include "libcommon/table/records.h"

/* As xm_records_open(), past any leading track lines, which would hide the file's separator. */
XM_MUST_CHECK int xm_bed_open(xm_records *in, const char *path, xm_error *err);
/* The same, taking over `text`, which may be NULL after a failed open. */
XM_MUST_CHECK int xm_bed_from(xm_records *in, xm_text *text, xm_error *err);

/* The quick way through a block. If its next line has `width` tab-separated fields, and the first
 * `needed` are neither empty, quoted nor padded, consumes it and gives those. Otherwise returns
 * false, and the line is left for xm_block_line() and xm_fields_split(). */
bool xm_bed_split_clean(xm_block *block, size_t width, size_t needed, xm_fields *fields);

/* True for an empty row, a comment, and a track or browser line. */
bool xm_bed_is_void(const xm_fields *fields);

/* True for a title or a line of column names, when it comes before the first interval. */
bool xm_bed_is_heading(const xm_fields *fields);

/* The first row after any track lines and headings, or NULL. */
const xm_preview_row *xm_bed_first_record(const xm_preview *preview);

/* True for a whole number from 0 to XM_MAX_POSITION; 1e+05 and 1,200,000 count. */
bool xm_bed_position(const char *text, int64_t *position);

/* Reads columns 2 and 3 into `interval`; errors name `file` and `line`. */
XM_MUST_CHECK int xm_bed_span(const xm_fields *fields, const char *file, size_t line,
                              xm_interval *interval, xm_error *err);

/* Reads column 6, which may be absent ('.'). A strand in column 5 is an error. */
XM_MUST_CHECK int xm_bed_strand(const xm_fields *fields, const char *file, size_t line,
                                xm_interval *interval, xm_error *err);

#endif

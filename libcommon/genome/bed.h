/* What all BED-like files share. */
#ifndef XM_BED_H
#define XM_BED_H

#include "libcommon/genome/intervals.h"
#include "libcommon/table/fields.h"

/* True for an empty row, a comment, and a track or browser line. */
bool xm_bed_is_void(const xm_fields *fields);

/* True for a title or a line of column names, when it comes before the first interval. */
bool xm_bed_is_heading(const xm_fields *fields);

/* Reads columns 2 and 3 into `interval`; errors name `file` and `line`. */
XM_MUST_CHECK int xm_bed_span(const xm_fields *fields, const char *file, size_t line,
                              xm_interval *interval, xm_error *err);

/* Reads column 6, which may be absent ('.'). A strand in column 5 is an error. */
XM_MUST_CHECK int xm_bed_strand(const xm_fields *fields, const char *file, size_t line,
                                xm_interval *interval, xm_error *err);

#endif

/* Writing HTML and SVG, in which users' text stays text. */
#ifndef ACTREPORT_MARKUP_H
#define ACTREPORT_MARKUP_H

#include "libcommon/base/buffer.h"

/* Like printf, with these conversions only:
 *     %s    text, escaped for an element or a quoted attribute
 *     %-s   text, percent-encoded for a part of a URL or for an id
 *     %zu   a count
 *     %g    a coordinate, to one decimal
 *     %.3g  a value to read, with that many significant digits; a dash for NaN
 *     %e    a value for the script, with 6 significant digits
 *     %%    a percent sign */
void put(xm_buffer *out, const char *format, ...) XM_PRINTF(2, 3);

/* A short text that is returned by value. */
typedef struct {
    char text[128];
} phrase;

/* At most `characters` (up to 30) of `text`, ending in an ellipsis if it was cut. */
phrase shortened(const char *text, size_t characters);
size_t character_count(const char *text);

/* 12,345. */
phrase with_commas(size_t count);
/* 0.012, or 3.4e-510. */
phrase rounded_probability(double log_p);

/* `columns` are the headings, separated by '|'. One that starts with '#' holds numbers, and one
 * that starts with '~' is neither sorted nor downloaded. `file` is the name of the download. */
void table_open(xm_buffer *out, const char *file, const char *columns);
/* The same in parts, for headings that hold users' text; `kind` is '#', '~' or 0. */
void table_open_head(xm_buffer *out, const char *file);
void table_heading(xm_buffer *out, char kind, const char *heading);
void table_open_body(xm_buffer *out);
void table_close(xm_buffer *out);

/* A cell's end tag is optional in HTML, and is left out. */
void number_cell(xm_buffer *out, double value);
void fixed_cell(xm_buffer *out, double value, int decimals);
void count_cell(xm_buffer *out, size_t count);
void probability_cell(xm_buffer *out, double log_p);

/* An element that holds `html` deflated, for the script to unpack when it is needed. */
void put_packed(xm_buffer *out, const char *kind, const char *name, const xm_buffer *html);

#endif

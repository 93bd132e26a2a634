/* Decimal numbers to and from text, independent of the locale. */
#ifndef XM_NUMBER_H
#define XM_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Room that the printing functions may use. */
#define XM_NUMBER_BYTES 32

static inline bool xm_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Reads the finite decimal number that starts at `text`, correctly rounded.
 * Returns the byte after it, or NULL when there is none. */
const char *xm_number_scan(const char *text, double *value);

/* True when all of `text` is one finite decimal number. */
bool xm_number_parse(const char *text, double *value);

/* True when all of `text` is a whole number up to 2^53 in size; 1e+05 and 12.0 count. */
bool xm_integer_parse(const char *text, int64_t *value);

/* True for "", NA, NaN, N/A, #N/A and NULL, in any case. */
bool xm_is_missing(const char *text);

/* Writes 10 significant digits in the style of %g; whole numbers below 1e15 in full; NaN as NA.
 * Both return the length and write no NUL. */
size_t xm_number_print(double value, char *out);
size_t xm_integer_print(int64_t value, char *out);

#endif

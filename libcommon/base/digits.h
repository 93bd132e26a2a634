/* Numbers in the lines and blocks of an xm_text, whose padding lets them be read eight bytes at a
 * time. */
#ifndef XM_DIGITS_H
#define XM_DIGITS_H

#include <string.h>

#include "libcommon/base/cpu.h"
#include "libcommon/base/number.h"

/* Appends up to 8 digits at *at to *value, moves past them, and returns 10 to their count. */
XM_INLINE uint64_t xm_scan_digits(const char **at, uint64_t *value)
{
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t word;
    memcpy(&word, *at, sizeof word);
    word ^= 0x3030303030303030U;
    uint64_t others = (word | (word + 0x0606060606060606U)) & 0xf0f0f0f0f0f0f0f0U;
    int count = others ? __builtin_ctzll(others) / 8 : 8;
    *at += count;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ffU;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffffU;
    *value = *value * powers[count] + ((word * ((uint64_t)10000 << 32 | 1)) >> 32);
    return powers[count];
}

/* Reads a run of up to 8 digits at *at, and moves past it. Gives 0 when there is none. */
XM_INLINE uint32_t xm_scan_short_integer(const char **at)
{
    uint64_t value = 0;
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        xm_scan_digits(at, &value);
    return (uint32_t)value;
}

/* As xm_number_scan(), with no branch per digit in a plain number of up to 15. */
XM_INLINE const char *xm_scan_number(const char *text, double *value)
{
    enum { EXACT_BYTES = 15 };
    const char *first = text + (*text == '-');
    const char *at = first;
    uint64_t digits = 0;
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || xm_scan_digits(&at, &digits) == 1)
        return xm_number_scan(text, value);
    double size = (double)(int64_t)digits;
    if (*at >= '.') {
        uint64_t scale = 1;
        if (*at == '.') {
            at++;
            scale = xm_scan_digits(&at, &digits);
        }
        if (xm_is_digit(*at) && scale > 1)
            scale *= xm_scan_digits(&at, &digits);
        if (xm_is_digit(*at) || (*at | 0x20) == 'e' || at - first > EXACT_BYTES)
            return xm_number_scan(text, value);
        size = (double)(int64_t)digits / (double)(int64_t)scale;
    }
    *value = first == text ? size : -size;
    return at;
}

#endif

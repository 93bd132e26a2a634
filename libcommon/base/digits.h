/* Short whole numbers, read without a branch per digit. */
#ifndef XM_DIGITS_H
#define XM_DIGITS_H

#include <stdint.h>
#include <string.h>

/* Reads the run of 1 to 7 digits at *at, and moves past it. Anything else gives 0 and leaves *at.
 * Eight bytes must be readable, as they are in an xm_block. */
static inline uint32_t xm_scan_short_integer(const char **at)
{
    uint64_t word;
    memcpy(&word, *at, sizeof word);
    word ^= 0x3030303030303030U;
    uint64_t others = (word | (word + 0x0606060606060606U)) & 0xf0f0f0f0f0f0f0f0U;
    int bits = others ? __builtin_ctzll(others) & 56 : 0;
    if (bits == 0 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return 0;
    *at += bits / 8;
    word <<= 64 - bits;
    word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ffU;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffffU;
    return (uint32_t)((word * ((uint64_t)10000 << 32 | 1)) >> 32);
}

#endif

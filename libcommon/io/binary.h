/* Numbers and strings from a binary file, read once from start to end. After the first failure,
 * every read gives zeros, so a parser checks once per loop and not once per field. */
#ifndef XM_BINARY_H
#define XM_BINARY_H

#include <stdint.h>

#include "libcommon/io/text.h"

/* A zeroed value may be closed. */
typedef struct {
    xm_input *in;
    bool big_endian;
    bool failed;
    xm_error failure;
    uint64_t offset; /* of the next byte */
    unsigned char *buffer;
    size_t from, to; /* the unread part of `buffer` */
} xm_binary;

/* The most that xm_binary_take() gives at once. */
#define XM_BINARY_PIECE ((size_t)64 << 10)

/* Close `file` also when this fails. */
XM_MUST_CHECK int xm_binary_open(xm_binary *file, const char *path, xm_error *err);

/* True when the unread bytes start with these. */
bool xm_binary_starts_with(xm_binary *file, const void *bytes, size_t length);

/* Gives up `file`, to read what is left of it as text. NULL on failure. */
xm_text *xm_binary_to_text(xm_binary *file, xm_error *err);

/* The next bytes, valid until the next call. */
const unsigned char *xm_binary_take(xm_binary *file, size_t length);

/* An unsigned number of 1, 2 or 4 bytes. */
uint32_t xm_binary_number(xm_binary *file, size_t bytes);

/* `count` single-precision numbers, each at the start of a record of `stride` bytes. */
void xm_binary_floats(xm_binary *file, size_t count, size_t stride, float *values);

void xm_binary_skip(xm_binary *file, uint64_t length);
/* Fails for an offset that lies behind. */
void xm_binary_move_to(xm_binary *file, uint64_t offset);

/* Reads through the end, so that a gzip checksum is seen. */
void xm_binary_drain(xm_binary *file);

/* Records a failure at the current offset, unless there is one. */
void xm_binary_refuse(xm_binary *file, const char *what);

/* Reports any failure. */
XM_MUST_CHECK int xm_binary_check(const xm_binary *file, xm_error *err);

void xm_binary_close(xm_binary *file);

#endif

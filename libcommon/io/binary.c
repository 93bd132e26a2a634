#include "libcommon/io/binary.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "libcommon/base/memory.h"

enum { BUFFER_BYTES = 4 * XM_BINARY_PIECE };

int xm_binary_open(xm_binary *file, const char *path, xm_error *err)
{
    *file = (xm_binary){.in = xm_input_open(path, err), .buffer = xm_alloc(BUFFER_BYTES, 1)};
    return file->in ? 0 : -1;
}

/* False when fewer than `length` bytes are left. */
static bool fill(xm_binary *file, size_t length)
{
    assert(length <= XM_BINARY_PIECE);
    if (!file->failed && file->to - file->from < length) {
        memmove(file->buffer, file->buffer + file->from, file->to - file->from);
        file->to -= file->from;
        file->from = 0;
        ssize_t got = xm_input_read(file->in, file->buffer + file->to, BUFFER_BYTES - file->to,
                                    &file->failure);
        file->failed = got < 0;
        file->to += (size_t)XM_MAX(got, 0);
    }
    return !file->failed && file->to - file->from >= length;
}

bool xm_binary_starts_with(xm_binary *file, const void *bytes, size_t length)
{
    return fill(file, length) && memcmp(file->buffer + file->from, bytes, length) == 0;
}

static ssize_t read_rest(void *state, void *bytes, size_t capacity, xm_error *err)
{
    xm_binary *file = state;
    if (xm_binary_check(file, err) < 0)
        return -1;
    if (file->from == file->to)
        return xm_input_read(file->in, bytes, capacity, err);
    size_t count = XM_MIN(capacity, file->to - file->from);
    memcpy(bytes, file->buffer + file->from, count);
    file->from += count;
    return (ssize_t)count;
}

static void close_rest(void *state)
{
    xm_binary_close(state);
    free(state);
}

xm_text *xm_binary_to_text(xm_binary *file, xm_error *err)
{
    xm_binary *moved = xm_duplicate(file, 1, sizeof *file);
    *file = (xm_binary){0};
    xm_source source = {.read = read_rest, .close = close_rest, .state = moved};
    return xm_text_from(xm_input_from(xm_input_name(moved->in), source), err);
}

const unsigned char *xm_binary_take(xm_binary *file, size_t length)
{
    if (!fill(file, length)) {
        xm_binary_refuse(file, "the file ends too soon");
        return memset(file->buffer, 0, length);
    }
    file->from += length;
    file->offset += length;
    return file->buffer + file->from - length;
}

static inline uint32_t decode(const unsigned char *at, size_t bytes, bool big_endian)
{
    uint32_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number |= (uint32_t)at[i] << 8 * i;
    return big_endian ? __builtin_bswap32(number) >> (32 - 8 * bytes) : number;
}

uint32_t xm_binary_number(xm_binary *file, size_t bytes)
{
    assert(bytes >= 1 && bytes <= 4);
    return decode(xm_binary_take(file, bytes), bytes, file->big_endian);
}

void xm_binary_floats(xm_binary *file, size_t count, size_t stride, float *values)
{
    bool big_endian = file->big_endian;
    for (size_t done = 0; done < count && !file->failed;) {
        size_t batch = XM_MIN(count - done, XM_BINARY_PIECE / stride);
        const unsigned char *at = xm_binary_take(file, batch * stride);
        for (size_t i = 0; i < batch; i++, done++) {
            uint32_t bits = decode(at + i * stride, sizeof bits, big_endian);
            memcpy(&values[done], &bits, sizeof bits);
        }
    }
}

void xm_binary_skip(xm_binary *file, uint64_t length)
{
    for (size_t piece; length > 0 && !file->failed; length -= piece) {
        piece = (size_t)XM_MIN(length, XM_BINARY_PIECE);
        xm_binary_take(file, piece);
    }
}

void xm_binary_move_to(xm_binary *file, uint64_t offset)
{
    if (offset < file->offset)
        xm_binary_refuse(file, "a position points backwards");
    else
        xm_binary_skip(file, offset - file->offset);
}

void xm_binary_drain(xm_binary *file)
{
    while (fill(file, 1))
        xm_binary_skip(file, file->to - file->from);
}

void xm_binary_refuse(xm_binary *file, const char *what)
{
    if (!file->failed)
        xm_error_set(&file->failure, xm_input_name(file->in), 0,
                     "byte %" PRIu64 ": %s; it is damaged or cut short, so copy it again",
                     file->offset, what);
    file->failed = true;
}

int xm_binary_check(const xm_binary *file, xm_error *err)
{
    if (file->failed)
        *err = file->failure;
    return file->failed ? -1 : 0;
}

void xm_binary_close(xm_binary *file)
{
    xm_input_close(file->in);
    free(file->buffer);
    *file = (xm_binary){0};
}

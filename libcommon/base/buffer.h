/* A growing piece of text. */
#ifndef XM_BUFFER_H
#define XM_BUFFER_H

#include <stdint.h>
#include <string.h>

#include "libcommon/base/memory.h"

/* A zeroed value is empty. `data` is NUL-terminated only through xm_buffer_text(). */
typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} xm_buffer;

/* Returns room for `bytes` more; the caller adds what it wrote to `length`. */
static inline char *xm_buffer_room(xm_buffer *buffer, size_t bytes)
{
    XM_RESERVE(buffer->data, buffer->capacity, buffer->length + bytes);
    return buffer->data + buffer->length;
}

static inline void xm_buffer_bytes(xm_buffer *buffer, const void *bytes, size_t length)
{
    if (length)
        memcpy(xm_buffer_room(buffer, length), bytes, length);
    buffer->length += length;
}

static inline void xm_buffer_string(xm_buffer *buffer, const char *text)
{
    xm_buffer_bytes(buffer, text, strlen(text));
}

static inline void xm_buffer_char(xm_buffer *buffer, char c)
{
    *xm_buffer_room(buffer, 1) = c;
    buffer->length++;
}

void xm_buffer_integer(xm_buffer *buffer, int64_t value);
/* As xm_number_print(). */
void xm_buffer_number(xm_buffer *buffer, double value);

/* The next field of a line: a tab, then the value. */
static inline void xm_buffer_tab_string(xm_buffer *buffer, const char *text)
{
    xm_buffer_char(buffer, '\t');
    xm_buffer_string(buffer, text);
}

static inline void xm_buffer_tab_integer(xm_buffer *buffer, int64_t value)
{
    xm_buffer_char(buffer, '\t');
    xm_buffer_integer(buffer, value);
}

static inline void xm_buffer_tab_number(xm_buffer *buffer, double value)
{
    xm_buffer_char(buffer, '\t');
    xm_buffer_number(buffer, value);
}

void xm_buffer_printf(xm_buffer *buffer, const char *format, ...) XM_PRINTF(2, 3);

/* The text so far, valid until the next change. */
char *xm_buffer_text(xm_buffer *buffer);

void xm_buffer_free(xm_buffer *buffer);

#endif

#include "libcommon/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "libcommon/base/number.h"

void xm_buffer_integer(xm_buffer *buffer, int64_t value)
{
    buffer->length += xm_integer_print(value, xm_buffer_room(buffer, XM_NUMBER_BYTES));
}

void xm_buffer_number(xm_buffer *buffer, double value)
{
    buffer->length += xm_number_print(value, xm_buffer_room(buffer, XM_NUMBER_BYTES));
}

void xm_buffer_printf(xm_buffer *buffer, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        xm_out_of_memory();
    xm_buffer_bytes(buffer, text, (size_t)length);
    free(text);
}

char *xm_buffer_text(xm_buffer *buffer)
{
    *xm_buffer_room(buffer, 1) = '\0';
    return buffer->data;
}

void xm_buffer_free(xm_buffer *buffer)
{
    free(buffer->data);
    *buffer = (xm_buffer){0};
}

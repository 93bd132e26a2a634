#include "libcommon/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void xm_error_set(xm_error *err, const char *file, size_t line, const char *format, ...)
{
    err->message[0] = '\0';
    if (file && line)
        snprintf(err->message, sizeof err->message, "%.500s:%zu: ", file, line);
    else if (file)
        snprintf(err->message, sizeof err->message, "%.500s: ", file);

    size_t used = strlen(err->message);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
    va_end(args);
}

#include "libcommon/base/memory.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "libcommon/base/allowance.h"

enum { PAGE_BYTES = 4096, HUGE_ARRAY_BYTES = 8 << 20 };

typedef struct {
    char text[32];
} amount;

static amount amount_of(double bytes)
{
    amount shown;
    if (bytes < 1e9)
        snprintf(shown.text, sizeof shown.text, "%.0f MB", ceil(bytes / 1e6));
    else
        snprintf(shown.text, sizeof shown.text, "%.1f GB", bytes / 1e9);
    return shown;
}

void xm_out_of_memory_for(double bytes)
{
    bool known = bytes > 0;
    fprintf(stderr,
            "%s: out of memory%s%s; use a smaller input or fewer threads, or allow more memory\n",
            program_invocation_short_name, known ? " when asking for a further " : "",
            known ? amount_of(bytes).text : "");
    exit(1);
}

void xm_out_of_memory(void)
{
    xm_out_of_memory_for(0);
}

/* Huge pages spare a large array most of its page faults and TLB misses. */
static void *checked(void *array, size_t bytes)
{
    if (!array)
        xm_out_of_memory_for((double)bytes);
    if (bytes >= HUGE_ARRAY_BYTES) {
        size_t offset = (uintptr_t)array % PAGE_BYTES;
        madvise((char *)array - offset, bytes + offset, MADV_HUGEPAGE);
    }
    return array;
}

static size_t total_bytes(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        xm_out_of_memory_for((double)count * (double)size);
    return bytes ? bytes : 1;
}

void *xm_alloc(size_t count, size_t size)
{
    size_t bytes = total_bytes(count, size);
    return checked(calloc(bytes, 1), bytes);
}

void *xm_resize(void *array, size_t count, size_t size)
{
    size_t bytes = total_bytes(count, size);
    return checked(realloc(array, bytes), bytes);
}

void *xm_duplicate(const void *array, size_t count, size_t size)
{
    void *copy = xm_resize(NULL, count, size);
    return count ? memcpy(copy, array, count * size) : copy;
}

char *xm_strdup(const char *text)
{
    return xm_duplicate(text, strlen(text) + 1, 1);
}

char *xm_strndup(const char *text, size_t length)
{
    return checked(strndup(text, length), 0);
}

char *xm_format(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text, 0);
}

void *xm_grow(void *array, size_t *capacity, size_t needed, size_t size)
{
    *capacity = XM_MAX(needed, *capacity + *capacity / 2 + 8);
    return xm_resize(array, *capacity, size);
}

int xm_memory_require(double bytes, const char *job, xm_error *err)
{
    double left = xm_memory_left();
    if (bytes <= left)
        return 0;
    return xm_fail(err,
                   "%s needs about %s of memory, but only %s may be used here; "
                   "select fewer rows or columns, or allow more memory",
                   job, amount_of(bytes).text, amount_of(left).text);
}

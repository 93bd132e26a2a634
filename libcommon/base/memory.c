#include "libcommon/base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, HUGE_ARRAY_BYTES = 8 << 20 };

void xm_out_of_memory(void)
{
    fprintf(stderr,
            "%s: out of memory; use a smaller input or fewer threads, or allow more memory\n",
            program_invocation_short_name);
    exit(1);
}

/* Huge pages spare a large array most of its page faults and TLB misses. */
static void *checked(void *array, size_t bytes)
{
    if (!array)
        xm_out_of_memory();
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
        xm_out_of_memory();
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

/* 0 when there is no limit. */
static double control_group_limit(void)
{
    char line[32];
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "r");
    if (!file)
        return 0;
    double limit = fgets(line, sizeof line, file) ? strtod(line, NULL) : 0;
    fclose(file);
    return limit;
}

int xm_memory_require(double bytes, const char *job, xm_error *err)
{
    double allowed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double group = control_group_limit();
    if (group > 0)
        allowed = XM_MIN(allowed, group);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        allowed = XM_MIN(allowed, (double)limit.rlim_cur);
    if (bytes <= allowed)
        return 0;
    return xm_fail(err,
                   "%s needs about %.1f GB of memory, but only %.1f GB may be used here; "
                   "select fewer rows or columns, or allow more memory",
                   job, bytes / 1e9, allowed / 1e9);
}

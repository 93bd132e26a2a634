/* Errors as values. A fallible function returns 0 or -1 and fills an xm_error;
 * an iterator returns 1, 0 or -1. */
#ifndef XM_ERROR_H
#define XM_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define XM_MUST_CHECK __attribute__((warn_unused_result))
#define XM_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef struct {
    char message[1024]; /* "file:line: what is wrong; what to do" */
} xm_error;

/* A `file` of NULL and a `line` of 0 are left out of the message. */
void xm_error_set(xm_error *err, const char *file, size_t line, const char *format, ...)
    XM_PRINTF(4, 5);

/* Both set the message and yield -1, for `return xm_fail(...)`. */
#define xm_fail(err, ...) (xm_error_set(err, NULL, 0, __VA_ARGS__), -1)
#define xm_fail_at(err, file, line, ...) (xm_error_set(err, file, line, __VA_ARGS__), -1)

#endif

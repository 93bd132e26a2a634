/* The sizes past which input is refused. docs/formats.md states them for users. */
#ifndef XM_LIMITS_H
#define XM_LIMITS_H

#include <stddef.h>
#include <stdint.h>

#define XM_MAX_LINE_BYTES ((size_t)64 << 20)
#define XM_MAX_ROWS ((size_t)50000000)
#define XM_MAX_COLUMNS ((size_t)1000000)
#define XM_MAX_POSITION ((int64_t)1 << 40)
#define XM_MAX_THREADS 64 /* as many as OpenBLAS serves; a larger --threads is cut to this */

#endif

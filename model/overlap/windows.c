#include "model/overlap/windows.h"

#include "libcommon/base/memory.h"

static xm_interval window_of(xm_interval promoter, const xm_window_shape *shape)
{
    xm_interval window = promoter;
    if (shape->from_tss) {
        window.start = xm_interval_five_prime(promoter);
        window.end = window.start + 1;
    }
    window.start -= promoter.strand == '-' ? shape->downstream : shape->upstream;
    window.end += promoter.strand == '-' ? shape->upstream : shape->downstream;
    return xm_interval_touched(window);
}

static void extend_all(xm_interval *intervals, size_t count, int64_t bases)
{
    for (size_t i = 0; bases != 0 && i < count; i++) {
        intervals[i].start -= bases;
        intervals[i].end += bases;
    }
}

xm_windows xm_windows_make(const xm_interval *promoters, size_t count, xm_window_shape shape)
{
    xm_windows windows = {.shape = shape, .window = xm_alloc(count, sizeof *windows.window)};
    for (size_t i = 0; i < count; i++)
        windows.window[i] = window_of(promoters[i], &shape);
    extend_all(windows.window, count, shape.reach);
    windows.index = xm_interval_index_make(windows.window, count);
    extend_all(windows.window, count, -shape.reach);
    return windows;
}

void xm_windows_free(xm_windows *windows)
{
    free(windows->window);
    xm_interval_index_free(&windows->index);
    *windows = (xm_windows){0};
}

#include "libcommon/base/lists.h"

xm_lists xm_lists_make(xm_pairs *pairs, size_t count)
{
    xm_lists lists = {count, xm_alloc(count + 2, sizeof *lists.start),
                      xm_alloc(pairs->count, sizeof *lists.item)};
    /* Filling moves each list's cursor from its start to the next list's. */
    size_t *cursor = lists.start + 1;
    for (size_t i = 0; i < pairs->count; i++)
        cursor[pairs->pair[i].list + 1]++;
    for (size_t list = 1; list < count; list++)
        cursor[list] += cursor[list - 1];
    for (size_t i = 0; i < pairs->count; i++)
        lists.item[cursor[pairs->pair[i].list]++] = pairs->pair[i].item;
    free(pairs->pair);
    *pairs = (xm_pairs){0};
    return lists;
}

void xm_lists_free(xm_lists *lists)
{
    free(lists->start);
    free(lists->item);
    *lists = (xm_lists){0};
}

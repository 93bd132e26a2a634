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

void xm_lists_drop_repeats(xm_lists *lists, size_t bound)
{
    size_t *last_list = xm_alloc(bound, sizeof *last_list); /* plus 1 */
    for (size_t list = 0, i = 0, kept = 0; list < lists->count; lists->start[++list] = kept) {
        for (; i < lists->start[list + 1]; i++) {
            uint32_t item = lists->item[i];
            if (last_list[item] != list + 1)
                lists->item[kept++] = item;
            last_list[item] = list + 1;
        }
    }
    free(last_list);
}

void xm_lists_free(xm_lists *lists)
{
    free(lists->start);
    free(lists->item);
    *lists = (xm_lists){0};
}

#include "libcommon/base/keymap.h"

#include "libcommon/base/memory.h"

static inline uint32_t scatter(uint64_t key)
{
    return (uint32_t)((key ^ key >> 32) * 0x9e3779b97f4a7c15U >> 32);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#include <htslib/khash.h>
/* NOLINTNEXTLINE: the analyser cannot follow khash's flags */
KHASH_INIT(keys, uint64_t, size_t, 1, scatter, kh_int64_hash_equal)
#pragma GCC diagnostic pop

size_t xm_keymap_toggle(xm_keymap *map, uint64_t key, size_t index)
{
    if (!map->table)
        map->table = kh_init(keys);
    khash_t(keys) *table = map->table;
    int added = -1;
    khint_t slot = table ? kh_put(keys, table, key, &added) : 0;
    if (added < 0)
        xm_out_of_memory();
    if (added) {
        kh_val(table, slot) = index;
        return XM_NONE;
    }
    kh_del(keys, table, slot);
    return kh_val(table, slot); /* NOLINT: set when the key was added */
}

void xm_keymap_free(xm_keymap *map)
{
    kh_destroy(keys, map->table);
    *map = (xm_keymap){0};
}

/* A hash map from 64-bit keys to indices. */
#ifndef XM_KEYMAP_H
#define XM_KEYMAP_H

#include "libcommon/base/names.h"

/* A zeroed value is empty. */
typedef struct {
    void *table;
} xm_keymap;

/* Removes `key` and returns its index; if there is none, stores `index` and returns XM_NONE. */
size_t xm_keymap_toggle(xm_keymap *map, uint64_t key, size_t index);

void xm_keymap_free(xm_keymap *map);

#endif

#include "libcommon/base/names.h"

#include <stdio.h>
#include <string.h>

#include "libcommon/base/memory.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#include <htslib/khash.h>
KHASH_MAP_INIT_STR(names, uint32_t) /* NOLINT: the analyser cannot follow khash's flags */
#pragma GCC diagnostic pop

size_t xm_names_add(xm_names *names, const char *name)
{
    if (!names->index)
        names->index = kh_init(names);
    khash_t(names) *index = names->index;
    int added = -1;
    khint_t slot = index ? kh_put(names, index, name, &added) : 0;
    if (added < 0)
        xm_out_of_memory();
    if (added) {
        XM_RESERVE(names->name, names->capacity, names->count + 1);
        kh_key(index, slot) = names->name[names->count] = xm_strdup(name);
        kh_val(index, slot) = (uint32_t)names->count++;
    }
    return kh_val(index, slot);
}

bool xm_names_add_new(xm_names *names, const char *name)
{
    size_t before = names->count;
    return xm_names_add(names, name) == before;
}

size_t xm_names_find(const xm_names *names, const char *name)
{
    const khash_t(names) *index = names->index;
    if (!index)
        return XM_NONE;
    khint_t slot = kh_get(names, index, name);
    return slot == kh_end(index) ? XM_NONE : kh_val(index, slot);
}

xm_names xm_names_select(const xm_names *names, const size_t *picks, size_t count)
{
    xm_names selected = {0};
    for (size_t i = 0; i < count; i++)
        xm_names_add(&selected, names->name[picks ? picks[i] : i]);
    return selected;
}

size_t *xm_names_match(const xm_names *from, const xm_names *to, size_t *matched)
{
    size_t *found = xm_alloc(from->count, sizeof *found);
    size_t count = 0;
    for (size_t i = 0; i < from->count; i++) {
        found[i] = xm_names_find(to, from->name[i]);
        count += found[i] != XM_NONE;
    }
    if (matched)
        *matched = count;
    return found;
}

xm_examples xm_names_examples(const xm_names *names)
{
    enum { LONGEST = 70, ENOUGH = 100 };
    xm_examples examples = {"none"};
    size_t used = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *at = examples.text + used;
        size_t room = sizeof examples.text - used;
        if (used > ENOUGH) {
            snprintf(at, room, ", ...");
            break;
        }
        used += (size_t)snprintf(at, room, "%s'%.*s'", i ? ", " : "", LONGEST, names->name[i]);
    }
    return examples;
}

void xm_names_mismatch(const char *what, const char *file_a, const xm_names *a, const char *file_b,
                       const xm_names *b, xm_error *err)
{
    xm_error_set(err, file_a, 0,
                 "no %s is shared with %s: this has %s and that has %s; "
                 "use the same names in both",
                 what, file_b, xm_names_examples(a).text, xm_names_examples(b).text);
}

void xm_names_free(xm_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->name[i]);
    free(names->name);
    kh_destroy(names, names->index);
    *names = (xm_names){0};
}

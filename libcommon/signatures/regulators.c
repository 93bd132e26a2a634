#include "libcommon/signatures/regulators.h"

#include <string.h>

#include "libcommon/base/memory.h"

xm_names xm_regulators_split(const char *list)
{
    xm_names names = {0};
    while (*(list += strspn(list, "; "))) {
        size_t length = strcspn(list, ";");
        while (list[length - 1] == ' ')
            length--;
        char *name = xm_strndup(list, length);
        xm_names_add(&names, name);
        free(name);
        list += length;
    }
    return names;
}

static xm_names regulators_named(const xm_labels *signatures, size_t signature, size_t field)
{
    xm_names names = xm_regulators_split(xm_labels_get_or_name(signatures, signature, field));
    if (names.count == 0)
        xm_names_add(&names, signatures->names.name[signature]);
    return names;
}

xm_regulators xm_regulators_of(const xm_labels *signatures)
{
    xm_regulators regulators = {0};
    struct {
        size_t regulator, signature;
    } *link = NULL;
    size_t links = 0;
    size_t capacity = 0;
    size_t field = xm_labels_find_field(signatures, "regulator");
    for (size_t signature = 0; signature < signatures->names.count; signature++) {
        xm_names names = regulators_named(signatures, signature, field);
        XM_RESERVE(link, capacity, links + names.count);
        for (size_t i = 0; i < names.count; i++, links++) {
            link[links].regulator = xm_names_add(&regulators.names, names.name[i]);
            link[links].signature = signature;
        }
        xm_names_free(&names);
    }

    regulators.start = xm_alloc(regulators.names.count + 2, sizeof *regulators.start);
    regulators.signature = xm_alloc(links, sizeof *regulators.signature);
    for (size_t i = 0; i < links; i++)
        regulators.start[link[i].regulator + 2]++;
    for (size_t r = 0; r < regulators.names.count; r++)
        regulators.start[r + 2] += regulators.start[r + 1];
    for (size_t i = 0; i < links; i++)
        regulators.signature[regulators.start[link[i].regulator + 1]++] = link[i].signature;
    free(link);
    return regulators;
}

void xm_regulators_free(xm_regulators *regulators)
{
    xm_names_free(&regulators->names);
    free(regulators->start);
    free(regulators->signature);
    *regulators = (xm_regulators){0};
}

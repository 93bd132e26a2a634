#include "libcommon/genome/chromosomes.h"

#include <strings.h>

static const char *key_of(const char *name)
{
    if (strncasecmp(name, "chr", 3) == 0 && name[3] != '\0')
        name += 3;
    return strcasecmp(name, "MT") == 0 ? "M" : name;
}

size_t xm_chromosomes_add(xm_chromosomes *chromosomes, const char *name)
{
    size_t index = xm_names_add(&chromosomes->keys, key_of(name));
    if (index == chromosomes->names.count)
        xm_names_add(&chromosomes->names, name);
    return index;
}

size_t xm_chromosomes_find(const xm_chromosomes *chromosomes, const char *name)
{
    return xm_names_find(&chromosomes->keys, key_of(name));
}

void xm_chromosomes_free(xm_chromosomes *chromosomes)
{
    xm_names_free(&chromosomes->names);
    xm_names_free(&chromosomes->keys);
}

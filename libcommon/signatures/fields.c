#include "libcommon/signatures/fields.h"

#include <strings.h>

#include "libcommon/base/buffer.h"
#include "libcommon/base/number.h"

void xm_parts_add(xm_names *parts, const char *value)
{
    char *copy = xm_strdup(value);
    for (char *rest = copy; rest;) {
        const char *part = strsep(&rest, ";");
        part += strspn(part, " ");
        if (*part)
            xm_names_add(parts, part);
    }
    free(copy);
}

static int compare_names(const void *a, const void *b, void *names)
{
    char *const *name = names;
    return strcmp(name[*(const size_t *)a], name[*(const size_t *)b]);
}

size_t *xm_names_order(const xm_names *names)
{
    size_t *order = xm_alloc(names->count, sizeof *order);
    for (size_t i = 0; i < names->count; i++)
        order[i] = i;
    qsort_r(order, names->count, sizeof *order, compare_names, names->name);
    return order;
}

char *xm_parts_join(const xm_names *parts)
{
    size_t *order = xm_names_order(parts);
    xm_buffer text = {0};
    for (size_t i = 0; i < parts->count; i++)
        xm_buffer_printf(&text, "%s%s", i ? ";" : "", parts->name[order[i]]);
    free(order);
    return xm_buffer_text(&text);
}

/* "" unless every member has a number. */
static char *sum_field(const xm_labels *from, size_t field, const size_t *members, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double value;
        if (!xm_number_parse(xm_labels_get(from, members[i], field), &value))
            return xm_strdup("");
        sum += value;
    }
    return xm_format("%.0f", sum);
}

static char *unite_field(const xm_labels *from, size_t field, const size_t *members, size_t count)
{
    const char *first = xm_labels_get(from, members[0], field);
    xm_names parts = {0};
    bool same = true;
    for (size_t i = 0; i < count; i++) {
        xm_parts_add(&parts, xm_labels_get(from, members[i], field));
        same = same && strcmp(first, xm_labels_get(from, members[i], field)) == 0;
    }
    char *text = same ? xm_strdup(first) : xm_parts_join(&parts);
    xm_names_free(&parts);
    return text;
}

void xm_labels_pool(xm_labels *labels, size_t item, const xm_labels *from, const size_t *members,
                    size_t count)
{
    for (size_t field = 0; field < from->fields.count; field++) {
        const char *name = from->fields.name[field];
        bool summed = count > 1 && strcasecmp(name, "peaks") == 0;
        char *text = (summed ? sum_field : unite_field)(from, field, members, count);
        xm_labels_set(labels, item, xm_labels_add_field(labels, name), text);
        free(text);
    }
}

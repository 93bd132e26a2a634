#include "libcommon/base/labels.h"

#include <string.h>
#include <strings.h>

#include "libcommon/base/memory.h"

size_t xm_labels_find_field(const xm_labels *labels, const char *field)
{
    size_t exact = xm_names_find(&labels->fields, field);
    if (exact != XM_NONE)
        return exact;
    for (size_t f = 0; f < labels->fields.count; f++) {
        if (strcasecmp(labels->fields.name[f], field) == 0)
            return f;
    }
    return XM_NONE;
}

size_t xm_labels_add_field(xm_labels *labels, const char *field)
{
    size_t f = xm_labels_find_field(labels, field);
    if (f != XM_NONE)
        return f;
    f = xm_names_add(&labels->fields, field);
    labels->field = xm_resize(labels->field, f + 1, sizeof *labels->field);
    labels->field[f] = (xm_label_field){0};
    return f;
}

void xm_labels_set(xm_labels *labels, size_t item, size_t field, const char *text)
{
    xm_label_field *values = &labels->field[field];
    size_t before = values->capacity;
    XM_RESERVE(values->text, values->capacity, item + 1);
    memset(values->text + before, 0, (values->capacity - before) * sizeof *values->text);
    values->text[item] = *text ? (uint32_t)xm_names_add(&values->texts, text) + 1 : 0;
}

const char *xm_labels_get(const xm_labels *labels, size_t item, size_t field)
{
    if (field == XM_NONE)
        return "";
    const xm_label_field *values = &labels->field[field];
    bool set = item < values->capacity && values->text[item];
    return set ? values->texts.name[values->text[item] - 1] : "";
}

const char *xm_labels_get_or_name(const xm_labels *labels, size_t item, size_t field)
{
    const char *text = xm_labels_get(labels, item, field);
    return *text ? text : labels->names.name[item];
}

bool xm_labels_append(xm_labels *labels, const char *name, const xm_labels *from, size_t item)
{
    if (!xm_names_add_new(&labels->names, name))
        return false;
    for (size_t f = 0; f < from->fields.count; f++) {
        size_t field = xm_labels_add_field(labels, from->fields.name[f]);
        xm_labels_set(labels, labels->names.count - 1, field, xm_labels_get(from, item, f));
    }
    return true;
}

void xm_labels_override(xm_labels *labels, size_t item, const xm_labels *from, size_t from_item)
{
    for (size_t field = 0; field < from->fields.count; field++) {
        const char *value = xm_labels_get(from, from_item, field);
        if (*value)
            xm_labels_set(labels, item, xm_labels_add_field(labels, from->fields.name[field]),
                          value);
    }
}

xm_labels xm_labels_select(const xm_labels *labels, const size_t *picks, size_t count)
{
    xm_labels selected = {0};
    for (size_t i = 0; i < count; i++) {
        size_t item = picks ? picks[i] : i;
        xm_labels_append(&selected, labels->names.name[item], labels, item);
    }
    return selected;
}

void xm_labels_free(xm_labels *labels)
{
    for (size_t f = 0; f < labels->fields.count; f++) {
        xm_names_free(&labels->field[f].texts);
        free(labels->field[f].text);
    }
    free(labels->field);
    xm_names_free(&labels->fields);
    xm_names_free(&labels->names);
    *labels = (xm_labels){0};
}

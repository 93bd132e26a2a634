/* Named items with text fields: the rows or columns of a matrix, or the samples of a sheet. */
#ifndef XM_LABELS_H
#define XM_LABELS_H

#include "libcommon/base/names.h"

typedef struct {
    xm_names texts; /* the distinct values */
    uint32_t *text; /* per item, an index into `texts` plus 1, or 0 when unset */
    size_t capacity;
} xm_label_field;

/* A zeroed value is empty. Items are added through `names`. */
typedef struct {
    xm_names names;
    xm_names fields; /* not counting the name itself */
    xm_label_field *field;
} xm_labels;

/* A field's index or XM_NONE. Field names ignore letter case. */
size_t xm_labels_find_field(const xm_labels *labels, const char *field);
/* A field's index, after adding it if it is new. */
size_t xm_labels_add_field(xm_labels *labels, const char *field);

void xm_labels_set(xm_labels *labels, size_t item, size_t field, const char *text);

/* "" when unset, or when `field` is XM_NONE. Lives as long as `labels`. */
const char *xm_labels_get(const xm_labels *labels, size_t item, size_t field);
/* The same with the item's name in place of "", as `locus` and `regulator` default. */
const char *xm_labels_get_or_name(const xm_labels *labels, size_t item, size_t field);

/* Appends an item of `from`, with its fields, under `name`. False if that name is taken. */
bool xm_labels_append(xm_labels *labels, const char *name, const xm_labels *from, size_t item);

/* Sets the fields of `item` that `from` has a value for. */
void xm_labels_override(xm_labels *labels, size_t item, const xm_labels *from, size_t from_item);

/* The items at `picks`, which must be distinct. NULL picks the first `count`. */
xm_labels xm_labels_select(const xm_labels *labels, const size_t *picks, size_t count);

void xm_labels_free(xm_labels *labels);

#endif

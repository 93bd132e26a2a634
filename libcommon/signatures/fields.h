/* The fields of signatures, when several become one. */
#ifndef XM_SIGNATURE_FIELDS_H
#define XM_SIGNATURE_FIELDS_H

#include "libcommon/base/labels.h"

/* The distinct parts of a field's value, such as "FOS;JUN", added to `parts`. */
void xm_parts_add(xm_names *parts, const char *value);

/* The parts sorted and joined by ';'. The caller frees the text. */
char *xm_parts_join(const xm_names *parts);

/* The indices that put `names` in the order of their bytes. The caller frees the array. */
size_t *xm_names_order(const xm_names *names);

/* Gives an item the fields of `count` items of `from`: the number of `peaks` is summed, and any
 * other field gets all their distinct parts. `labels` and `from` must differ. */
void xm_labels_pool(xm_labels *labels, size_t item, const xm_labels *from, const size_t *members,
                    size_t count);

#endif

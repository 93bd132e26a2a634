/* Named groups of numbered items. An item may be in several groups, or in none. */
#ifndef XM_GROUPS_H
#define XM_GROUPS_H

#include "libcommon/base/names.h"

typedef struct {
    size_t *member; /* in the order added */
    size_t count, capacity;
} xm_group;

/* A zeroed value is empty. */
typedef struct {
    xm_names names; /* in order of first appearance */
    xm_group *group;
    size_t capacity;
} xm_groups;

/* Adds `member` to the group called `name`, which is made if it is new. */
void xm_groups_add(xm_groups *groups, const char *name, size_t member);

void xm_groups_free(xm_groups *groups);

#endif

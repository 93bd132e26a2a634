#include "libcommon/base/groups.h"

#include "libcommon/base/memory.h"

void xm_groups_add(xm_groups *groups, const char *name, size_t member)
{
    size_t known = groups->names.count;
    size_t index = xm_names_add(&groups->names, name);
    XM_RESERVE(groups->group, groups->capacity, index + 1);
    xm_group *group = &groups->group[index];
    if (index == known)
        *group = (xm_group){0};
    XM_RESERVE(group->member, group->capacity, group->count + 1);
    group->member[group->count++] = member;
}

void xm_groups_free(xm_groups *groups)
{
    for (size_t i = 0; i < groups->names.count; i++)
        free(groups->group[i].member);
    free(groups->group);
    xm_names_free(&groups->names);
    *groups = (xm_groups){0};
}

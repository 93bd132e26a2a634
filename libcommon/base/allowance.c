#include "libcommon/base/allowance.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A line's first `count` numbers; those that are missing stay as they are. */
static void read_numbers(const char *path, double *numbers, size_t count)
{
    char line[128];
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    char *at = fgets(line, sizeof line, file);
    for (size_t i = 0; at && i < count; i++) {
        const char *from = at;
        double number = strtod(from, &at);
        if (at != from)
            numbers[i] = number;
    }
    fclose(file);
}

/* A scheduler such as Slurm sets the limit on a group some levels above the process's own. */
static double least_upwards(const char *root, const char *hierarchy, char *group, const char *name)
{
    double least = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX];
        double limit = INFINITY;
        if (snprintf(path, sizeof path, "%s%s%s/%s", root, hierarchy, group, name) < PATH_MAX)
            read_numbers(path, &limit, 1);
        least = fmin(least, limit);
    }
    return least;
}

double xm_control_group_limit(const char *membership, const char *root)
{
    FILE *file = fopen(membership, "r");
    if (!file)
        return INFINITY;
    double least = INFINITY;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *version_1 = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0)
            least = fmin(least, least_upwards(root, "", line + 3, "memory.max"));
        else if (version_1)
            least = fmin(least, least_upwards(root, "/memory", version_1 + strlen(":memory:"),
                                              "memory.limit_in_bytes"));
    }
    fclose(file);
    return least;
}

double xm_memory_left(void)
{
    enum { MAPPED, RESIDENT, FIGURES };
    double page = (double)sysconf(_SC_PAGESIZE);
    double pages[FIGURES] = {0};
    read_numbers("/proc/self/statm", pages, FIGURES);
    double left = fmin(page * (double)sysconf(_SC_PHYS_PAGES),
                       xm_control_group_limit("/proc/self/cgroup", "/sys/fs/cgroup")) -
                  page * pages[RESIDENT];
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        left = fmin(left, (double)limit.rlim_cur - page * pages[MAPPED]);
    return fmax(left, 0);
}

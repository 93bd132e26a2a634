/* File names. */
#ifndef XM_PATH_H
#define XM_PATH_H

#include <stdbool.h>

/* Ignores letter case. */
bool xm_path_has_suffix(const char *path, const char *suffix);

/* "dir/remap.v2.mtx.gz" gives "remap.v2", and "-" gives "stdin". The caller frees it. */
char *xm_path_stem(const char *path);

/* The file that `path` stands for in the sheet or list called `list`, which may be NULL. A relative
 * path is looked for beside the list, and then in the working folder. The caller frees it. */
char *xm_path_listed(const char *path, const char *list);

/* The name to show in messages: "standard input" for "-". */
const char *xm_path_shown(const char *path);

/* Where an installed data file lies: ../share/xmara/`name` from the program. The caller frees it.
 */
char *xm_path_in_share(const char *name);

#endif

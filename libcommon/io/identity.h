/* Which file a name leads to, since one file has many names. */
#ifndef XM_IDENTITY_H
#define XM_IDENTITY_H

#include <sys/stat.h>

typedef struct {
    char text[40]; /* equal only for one and the same file */
} xm_identity;

xm_identity xm_identity_of(const struct stat *file);

/* The text is empty when `path` is NULL or leads nowhere. */
xm_identity xm_identity_of_path(const char *path);

#endif

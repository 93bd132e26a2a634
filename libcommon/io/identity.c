#include "libcommon/io/identity.h"

#include <stdint.h>
#include <stdio.h>

xm_identity xm_identity_of(const struct stat *file)
{
    xm_identity id;
    snprintf(id.text, sizeof id.text, "%jx:%jx", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino);
    return id;
}

xm_identity xm_identity_of_path(const char *path)
{
    struct stat file;
    return path && stat(path, &file) == 0 ? xm_identity_of(&file) : (xm_identity){""};
}

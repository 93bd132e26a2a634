#include "libcommon/io/folder.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcommon/base/memory.h"

int xm_folder_make(const char *path, xm_error *err)
{
    if (access(path, F_OK) < 0 && mkdir(path, 0777) < 0 && errno != EEXIST)
        return xm_fail(err, "%s: cannot make the folder: %s", path, strerror(errno));
    return 0;
}

int xm_folder_make_with_parents(const char *path, xm_error *err)
{
    char *parts = xm_format("%s/", path);
    int status = 0;
    for (char *slash = parts; status == 0 && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        status = xm_folder_make(parts, err);
        *slash = '/';
    }
    free(parts);
    return status;
}

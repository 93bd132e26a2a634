/* Pipes between tools. */
#ifndef XM_PIPE_H
#define XM_PIPE_H

#include <fcntl.h>

/* Room for several blocks lets both ends work at once. Does nothing to other files. */
static inline void xm_pipe_widen(int fd)
{
    fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

#endif

#include "tools/sigfetch/inflater.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "libcommon/base/memory.h"
#include "libcommon/io/input.h"

enum { CHUNK_BYTES = 256 << 10, PAUSE_MICROSECONDS = 1000 };
enum { GROWING, WHOLE, CANCELLED };

struct inflater {
    pthread_t thread;
    atomic_int stage;
    int fd;
    off_t offset;
    bool intact;
};

static ssize_t read_growing(void *state, void *bytes, size_t capacity, xm_error *err)
{
    (void)err;
    inflater *check = state;
    for (int stage; (stage = check->stage) != CANCELLED; usleep(PAUSE_MICROSECONDS)) {
        ssize_t got = pread(check->fd, bytes, capacity, check->offset);
        if (got != 0 || stage == WHOLE) {
            check->offset += got;
            return got;
        }
    }
    return -1;
}

static void leave_open(void *state)
{
    (void)state;
}

static void *inflate_all(void *context)
{
    inflater *check = context;
    xm_input *in = xm_input_from(
        "download",
        (xm_source){.read = read_growing, .close = leave_open, .state = check, .unseen = true});
    char *bytes = xm_resize(NULL, CHUNK_BYTES, 1);
    xm_error ignored;
    ssize_t got = 1;
    while (got > 0)
        got = xm_input_read(in, bytes, CHUNK_BYTES, &ignored);
    check->intact = got == 0;
    free(bytes);
    xm_input_close(in);
    return NULL;
}

inflater *inflater_start(int fd)
{
    inflater *check = xm_alloc(1, sizeof *check);
    check->fd = fd;
    if (pthread_create(&check->thread, NULL, inflate_all, check) != 0)
        xm_out_of_memory();
    return check;
}

static bool stop(inflater *check, int stage)
{
    check->stage = stage;
    pthread_join(check->thread, NULL);
    bool intact = check->intact;
    free(check);
    return intact;
}

bool inflater_finish(inflater *check)
{
    return stop(check, WHOLE);
}

void inflater_cancel(inflater *check)
{
    if (check)
        stop(check, CANCELLED);
}

#include "libcommon/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "libcommon/base/limits.h"
#include "libcommon/base/memory.h"

enum { DEFAULT_THREAD_CAP = 8 };

static size_t thread_count;
static _Thread_local bool inside_task;

__attribute__((constructor)) static void count_cpus(void)
{
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    thread_count = (size_t)XM_MIN(count, DEFAULT_THREAD_CAP);
}

size_t xm_threads(void)
{
    return thread_count;
}

void xm_threads_set(size_t threads)
{
    thread_count = XM_MIN(threads, XM_MAX_THREADS);
}

typedef struct {
    xm_task *task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_size_t next_worker;
} task_loop;

static void *run_tasks(void *argument)
{
    task_loop *loop = argument;
    size_t worker = atomic_fetch_add(&loop->next_worker, 1);
    bool was_inside = inside_task;
    inside_task = was_inside || loop->count > 1;
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
        loop->task(loop->context, index, worker);
    inside_task = was_inside;
    return NULL;
}

void xm_parallel_for(size_t count, xm_task *task, void *context)
{
    task_loop loop = {.task = task, .context = context, .count = count};
    size_t wanted = inside_task ? 1 : XM_MIN(count, thread_count);
    pthread_t helpers[XM_MAX_THREADS];
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, run_tasks, &loop) == 0)
        started++;
    run_tasks(&loop);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

typedef struct {
    xm_range_task *task;
    void *context;
    size_t count;
    size_t step;
} range_loop;

static void run_range(void *context, size_t index, size_t worker)
{
    (void)worker;
    const range_loop *loop = context;
    size_t from = index * loop->step;
    loop->task(loop->context, from, XM_MIN(from + loop->step, loop->count));
}

void xm_parallel_ranges(size_t count, size_t step, xm_range_task *task, void *context)
{
    range_loop loop = {task, context, count, step};
    xm_parallel_for((count + step - 1) / step, run_range, &loop);
}

typedef struct {
    const xm_stages *stages;
    void *context;
    xm_error *err;
    pthread_mutex_t take_lock;
    size_t taken;
    bool exhausted;
    pthread_mutex_t merge_lock;
    pthread_cond_t merge_done;
    size_t merged;
    atomic_bool failed;
} pipeline;

static int take_item(pipeline *line, size_t worker, size_t *ticket, xm_error *err)
{
    pthread_mutex_lock(&line->take_lock);
    int got = line->exhausted || line->failed ? 0 : line->stages->take(line->context, worker, err);
    line->exhausted = got <= 0;
    *ticket = got ? line->taken++ : 0;
    pthread_mutex_unlock(&line->take_lock);
    return got;
}

static void merge_in_turn(pipeline *line, size_t worker, size_t ticket, int status, xm_error *err)
{
    pthread_mutex_lock(&line->merge_lock);
    while (line->merged != ticket)
        pthread_cond_wait(&line->merge_done, &line->merge_lock);
    if (!line->failed) {
        if (status >= 0 && line->stages->merge)
            status = line->stages->merge(line->context, worker, err);
        if (status < 0) {
            *line->err = *err;
            line->failed = true;
        }
    }
    line->merged++;
    pthread_cond_broadcast(&line->merge_done);
    pthread_mutex_unlock(&line->merge_lock);
}

static void run_stages(void *context, size_t index, size_t worker)
{
    (void)index;
    pipeline *line = context;
    xm_error err = {{0}};
    size_t ticket;
    for (int status; (status = take_item(line, worker, &ticket, &err)) != 0;) {
        if (status > 0)
            status = line->stages->work(line->context, worker, &err);
        merge_in_turn(line, worker, ticket, status, &err);
    }
}

int xm_pipeline(const xm_stages *stages, void *context, xm_error *err)
{
    pipeline line = {.stages = stages,
                     .context = context,
                     .err = err,
                     .take_lock = PTHREAD_MUTEX_INITIALIZER,
                     .merge_lock = PTHREAD_MUTEX_INITIALIZER,
                     .merge_done = PTHREAD_COND_INITIALIZER};
    xm_parallel_for(thread_count, run_stages, &line);
    return line.failed ? -1 : 0;
}

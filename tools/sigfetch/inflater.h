/* Inflates a growing gzip file on another thread, to learn whether it is intact. */
#ifndef SIGFETCH_INFLATER_H
#define SIGFETCH_INFLATER_H

#include <stdbool.h>

typedef struct inflater inflater;

inflater *inflater_start(int fd);

/* The file is whole: waits for the rest, and frees `check`. True if all of it inflates. */
bool inflater_finish(inflater *check);

/* Accepts NULL. */
void inflater_cancel(inflater *check);

#endif

/* Reads that wait for their mates. Memory follows the number waiting at one time. */
#ifndef XM_MATES_H
#define XM_MATES_H

#include "libcommon/base/keymap.h"
#include "model/reads/isoforms.h"

typedef struct {
    xm_isoform_fit *fit;
    size_t fits;
    double weight;
    int verdict; /* the caller's */
    bool is_second;
} xm_mate;

typedef struct xm_mate_seat xm_mate_seat;

/* A zeroed value is empty. */
typedef struct {
    xm_keymap seat_of_pair;
    xm_mate_seat *seat;
    size_t seats, capacity;
    size_t vacant; /* the head of a list of seats; `seats` when there is none */
} xm_mates;

/* The read that waited under `pair`, which leaves and stays valid until the next call.
 * If there is none, a copy of `read` starts to wait, and the result is NULL. */
xm_mate *xm_mates_meet(xm_mates *mates, uint64_t pair, const xm_mate *read);

/* Gives those still waiting, one a call, and then NULL. Start *cursor at 0. */
xm_mate *xm_mates_next_alone(xm_mates *mates, size_t *cursor);

void xm_mates_free(xm_mates *mates);

#endif

#include "model/reads/mates.h"

/* A seat keeps its room for fits from one read to the next. */
struct xm_mate_seat {
    xm_mate read;
    size_t capacity;
    size_t next_vacant; /* XM_NONE while it is taken */
};

xm_mate *xm_mates_meet(xm_mates *mates, uint64_t pair, const xm_mate *read)
{
    size_t found = xm_keymap_toggle(&mates->seat_of_pair, pair, mates->vacant);
    if (found != XM_NONE) {
        mates->seat[found].next_vacant = mates->vacant;
        mates->vacant = found;
        return &mates->seat[found].read;
    }
    if (mates->vacant == mates->seats) {
        XM_RESERVE(mates->seat, mates->capacity, mates->seats + 1);
        mates->seat[mates->vacant] = (xm_mate_seat){.next_vacant = ++mates->seats};
    }
    xm_mate_seat *seat = &mates->seat[mates->vacant];
    mates->vacant = seat->next_vacant;
    seat->next_vacant = XM_NONE;
    xm_isoform_fit *room = seat->read.fit;
    if (read->fits > seat->capacity) {
        room = xm_resize(room, read->fits, sizeof *room);
        seat->capacity = read->fits;
    }
    seat->read = *read;
    seat->read.fit = read->fits > 0 ? memcpy(room, read->fit, read->fits * sizeof *room) : room;
    return NULL;
}

xm_mate *xm_mates_next_alone(xm_mates *mates, size_t *cursor)
{
    while (*cursor < mates->seats) {
        xm_mate_seat *seat = &mates->seat[(*cursor)++];
        if (seat->next_vacant == XM_NONE)
            return &seat->read;
    }
    return NULL;
}

void xm_mates_free(xm_mates *mates)
{
    for (size_t i = 0; i < mates->seats; i++)
        free(mates->seat[i].read.fit);
    free(mates->seat);
    xm_keymap_free(&mates->seat_of_pair);
    *mates = (xm_mates){0};
}

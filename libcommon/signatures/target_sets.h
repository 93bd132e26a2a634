/* Signatures given as lists of targets, while a GMT file or an edge list is being read. */
#ifndef XM_TARGET_SETS_H
#define XM_TARGET_SETS_H

#include "libcommon/signatures/sigmatrix.h"

typedef struct {
    uint32_t row;
    double weight;
    size_t line;
} xm_set_member;

typedef struct {
    xm_set_member *member;
    size_t count, capacity;
} xm_target_set;

/* The members of each column, kept until the number of rows is known. */
typedef struct {
    xm_sigmatrix *matrix;
    xm_names names;
    xm_target_set *set;
    size_t capacity;
} xm_target_sets;

/* Adds the set if it is new. Valid until the next call. */
xm_target_set *xm_target_sets_find(xm_target_sets *sets, const char *name);

/* A target that is listed twice counts once. `line` is for messages. */
void xm_target_sets_add(xm_target_sets *sets, xm_target_set *set, const char *name, double weight,
                        size_t line);

/* Turns the sets into the matrix's columns if `status` is 0, and frees them. */
XM_MUST_CHECK int xm_target_sets_finish(xm_target_sets *sets, int status, xm_error *err);

#endif

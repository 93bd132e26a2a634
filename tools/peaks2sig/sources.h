/* The peak files of a run, and what their list says about each. */
#ifndef PEAKS2SIG_SOURCES_H
#define PEAKS2SIG_SOURCES_H

#include "libcommon/base/labels.h"

/* A zeroed value is empty. */
typedef struct {
    xm_labels files; /* named by path; the fields go to each of the file's signatures */
    char **name;     /* per file: the one signature that all its peaks belong to, or NULL */
    size_t capacity;
} peak_sources;

/* `name` may be NULL. A path that is there already is an error. */
XM_MUST_CHECK int sources_add(peak_sources *sources, const char *path, const char *name,
                              xm_error *err);

/* Adds the files of a list: one path a line, or a table with the column `path`. */
XM_MUST_CHECK int sources_read_list(peak_sources *sources, const char *path, xm_error *err);

/* Fails, after naming each one, if any file cannot be read. */
XM_MUST_CHECK int sources_check(const peak_sources *sources, xm_error *err);

/* The name of a file's signature when its lines name none. The caller frees it. */
char *sources_signature_name(const peak_sources *sources, size_t file);

void sources_free(peak_sources *sources);

#endif

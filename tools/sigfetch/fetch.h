/* Fetching one file of a data set. */
#ifndef SIGFETCH_FETCH_H
#define SIGFETCH_FETCH_H

#include "tools/sigfetch/download.h"

typedef struct {
    network_options network;
    const char *output, *dir; /* `dir` counts if it is set */
    const char *manifest;     /* NULL for the default */
    bool force;
} fetch_options;

typedef struct {
    const char *set; /* NULL for a URL of the user's */
    char *url;
    const char *checksum; /* in hex, or the name of a list beside the file, or "" */
    int64_t bytes;        /* -1 when unknown */
} fetch_request;

XM_MUST_CHECK int fetch(const fetch_options *opt, const fetch_request *request, xm_error *err);

#endif

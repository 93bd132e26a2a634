/* The record of finished downloads: a row each, so a file's last row is its current one. */
#ifndef SIGFETCH_MANIFEST_H
#define SIGFETCH_MANIFEST_H

#include "tools/sigfetch/download.h"

/* Several runs may add to one manifest at once. */
XM_MUST_CHECK int manifest_add(const char *manifest, const char *set, const download *file,
                               xm_error *err);

/* True when the file at `path` is what the manifest records for `set`, and what `wanted` asks for.
 */
bool manifest_vouches(const char *manifest, const char *set, const char *path,
                      const download *wanted);

#endif

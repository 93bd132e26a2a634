/* Folders for output. One that is there already is no error. */
#ifndef XM_FOLDER_H
#define XM_FOLDER_H

#include "libcommon/base/error.h"

XM_MUST_CHECK int xm_folder_make(const char *path, xm_error *err);
XM_MUST_CHECK int xm_folder_make_with_parents(const char *path, xm_error *err);

#endif

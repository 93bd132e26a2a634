/* Text that may come as the only file of a ZIP archive. */
#ifndef XM_ZIP_H
#define XM_ZIP_H

#include "libcommon/io/text.h"

/* As xm_text_open(). An archive is held in memory while it is read, since its directory comes last
 * and it may arrive by pipe. */
xm_text *xm_text_open_unzipping(const char *path, xm_error *err);

#endif

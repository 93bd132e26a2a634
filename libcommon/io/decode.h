/* From an input's bytes to UTF-8. */
#ifndef XM_DECODE_H
#define XM_DECODE_H

#include "libcommon/io/input.h"

/* Takes over `in`, and returns an input of its text: a UTF-8 byte-order mark is skipped, UTF-16
 * with a mark is converted, and other bytes pass as they are. Returns NULL for a known binary
 * format, saying how to export it. */
xm_input *xm_decode_text(xm_input *in, xm_error *err);

#endif

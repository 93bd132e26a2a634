/* Signatures given as lists of targets. Both readers fill an empty matrix, which the caller frees
 * also on failure. A target that is listed twice counts once. */
#ifndef XM_GENESETS_H
#define XM_GENESETS_H

#include "libcommon/signatures/sigmatrix.h"
#include "libcommon/table/records.h"

/* True when the preview has a header that names an edge list's source and target. */
bool xm_edges_have_header(const xm_preview *preview);

/* A set a line: name, description, members. The description becomes the columns' field of that
 * name; files that leave it out, as ChEA3's do, are recognised. */
XM_MUST_CHECK int xm_gmt_read(xm_records *in, xm_sigmatrix *matrix, xm_error *err);

/* An edge a line: source, target and an optional weight, with or without a header. */
XM_MUST_CHECK int xm_edges_read(xm_records *in, xm_sigmatrix *matrix, xm_error *err);

#endif

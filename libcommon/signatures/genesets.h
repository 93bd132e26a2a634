/* Signatures given as lists of targets. Both readers fill an empty matrix, which the caller frees
 * also on failure. A target that is listed twice counts once. */
#ifndef XM_GENESETS_H
#define XM_GENESETS_H

#include "libcommon/signatures/sigmatrix.h"
#include "libcommon/table/records.h"

/* The headers by which an edge list's columns are known. */
#define XM_EDGE_SOURCES "source_genesymbol|source|tf|regulator|from"
#define XM_EDGE_TARGETS "target_genesymbol|target|to"
#define XM_EDGE_WEIGHTS "weight|mor"

/* A set a line: name, description, members. The description becomes the columns' field of that
 * name; files that leave it out, as ChEA3's do, are recognised. */
XM_MUST_CHECK int xm_gmt_read(xm_records *in, xm_sigmatrix *matrix, xm_error *err);

/* An edge a line: source, target and an optional weight, with or without a header. */
XM_MUST_CHECK int xm_edges_read(xm_records *in, xm_sigmatrix *matrix, xm_error *err);

#endif

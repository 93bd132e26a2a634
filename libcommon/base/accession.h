/* Database IDs that carry a version. */
#ifndef XM_ACCESSION_H
#define XM_ACCESSION_H

#include <stddef.h>

/* The length of an Ensembl or RefSeq ID without its version and _PAR_Y: ENSG00000002586.20_PAR_Y,
 * NM_000546.6. Other names keep their whole length, since AC004.1 and STRG.7 are not versions. */
size_t xm_id_stem_length(const char *id);

#endif

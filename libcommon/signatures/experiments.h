/* What is known about peak experiments: ChIP-Atlas's list, and users' own tables. */
#ifndef XM_EXPERIMENTS_H
#define XM_EXPERIMENTS_H

#include "libcommon/base/labels.h"

/* Adds the experiments of ChIP-Atlas's experimentList.tab to empty labels, with the fields
 * regulator, biotype and class. An ID that is listed for several genomes counts once. */
XM_MUST_CHECK int xm_experiment_list_read(const char *path, xm_labels *experiments, xm_error *err);

/* Adds a table's rows to `corrections`: a key, then fields. The key's column has the header
 * `key_header`; NULL stands for name, signature, id or experiment. An empty or missing cell changes
 * nothing. A later table overrides an earlier one; a table that contradicts itself is an error. */
XM_MUST_CHECK int xm_corrections_read(const char *path, const char *key_header,
                                      xm_labels *corrections, xm_error *err);

/* Sets the fields of `item` that `from` has a value for. */
void xm_labels_override(xm_labels *labels, size_t item, const xm_labels *from, size_t from_item);

/* Our name for a column of a user's table: "regulator" for "TF" or "antigen", and so on. */
const char *xm_experiment_field(const char *header);

/* True for the tags, chemicals, viral proteins and fusions that ChIP-Atlas files under
 * transcription factors, and that xcoredata leaves out. */
bool xm_antigen_is_not_tf(const char *antigen);

#endif

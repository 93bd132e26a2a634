/* The files that actreport writes. */
#ifndef ACTREPORT_DOCUMENT_H
#define ACTREPORT_DOCUMENT_H

#include "tools/actreport/agreement.h"
#include "tools/actreport/report.h"

/* The report as one HTML file. */
XM_MUST_CHECK int write_document(const report *data, const agreement *alike, xm_error *err);

/* The main figures as SVG files in the folder of --figures, which is made if need be. */
XM_MUST_CHECK int write_figures(const report *data, const agreement *alike, xm_error *err);

#endif

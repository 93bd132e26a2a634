/* The parts of the report, as HTML. */
#ifndef ACTREPORT_SECTIONS_H
#define ACTREPORT_SECTIONS_H

#include "tools/actreport/agreement.h"
#include "tools/actreport/figures.h"

#define SIGNIFICANT_Q 0.05

/* The summary, the table of regulators, and the heatmap. */
void put_results(xm_buffer *out, const report *data);

/* Samples, model comparison, and how the results were made. */
void put_background(xm_buffer *out, const report *data, const agreement *alike);

/* `pages` is how many fitted into the file. */
void put_omissions(xm_buffer *out, const report *data, size_t pages);

void put_page(xm_buffer *out, const report *data, size_t regulator);

/* Parts of a page. */
void put_targets(xm_buffer *out, const report *data, size_t regulator);
void put_terms(xm_buffer *out, const report *data, size_t regulator);
void put_network(xm_buffer *out, const report *data, size_t regulator);

/* "up in 24hr", after the contrast that changes most. */
void put_direction(xm_buffer *out, const ranked_fit *model, size_t entry);

/* Says so if a table shows only the first of its rows. */
void put_shortfall(xm_buffer *out, size_t shown, size_t rows, const char *things);

/* Starts a figure that saves as `name`.svg; the caller draws it and adds the caption. */
void figure_open(xm_buffer *out, const char *name, const char *detail);

#endif

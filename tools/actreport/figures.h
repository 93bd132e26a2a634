/* The figures. Each appends one whole SVG document, for the report or for a file. */
#ifndef ACTREPORT_FIGURES_H
#define ACTREPORT_FIGURES_H

#include "tools/actreport/chart.h"
#include "tools/actreport/report.h"

/* A regulator's best signature: each sample, and each group's estimate with its standard error. */
void draw_activity(xm_buffer *out, const ranked_fit *model, size_t regulator);

/* A signature's course in the space of a word, for HTML only. */
void draw_thumbnail(xm_buffer *out, const ranked_fit *model, size_t signature);

/* A signature's activity against one row of the expression. */
void draw_scatter(xm_buffer *out, const report *data, size_t signature, size_t row,
                  const char *gene);

/* The top regulators of every fit, clustered. With `linked`, names lead to their pages. */
void draw_heatmap(xm_buffer *out, const report *data, bool linked);

/* The samples' correlations, samples x samples. */
void draw_agreement(xm_buffer *out, const xm_sheet *sheet, const double *correlation);

typedef struct {
    size_t count;
    double least, lower, median, upper, most; /* quartiles as in R's quantile() */
} five_numbers;
five_numbers comparison_summary(const grouped_listing *comparison, size_t model);
void draw_comparison(xm_buffer *out, const grouped_listing *comparison);

void draw_logo(xm_buffer *out, const xm_motif *motif, const char *name);

typedef struct {
    const char *name;
    const char *page; /* the regulator to link to, or NULL */
    double score;
} neighbour;

/* Each side is by falling score. */
typedef struct {
    neighbour *side[2]; /* those that target the regulator, and those that it targets */
    size_t count[2];
    double loop; /* its score on itself, or NaN */
} neighbourhood;

enum { MOST_NEIGHBOURS_DRAWN = 15 };

/* Each edge is an element with the attribute data-score. */
void draw_network(xm_buffer *out, const neighbourhood *near, const char *regulator);

#endif

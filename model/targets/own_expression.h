/* A regulator's activity against the expression of its own gene. */
#ifndef XM_OWN_EXPRESSION_H
#define XM_OWN_EXPRESSION_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t row;        /* the best correlated; XM_NONE when no correlation is defined */
    size_t candidates; /* rows that had one */
    double r;          /* Pearson's */
    double log_p;      /* two-sided, for that row alone */
} xm_own_expression;

/* `expression` has `samples` columns, and `rows` are the gene's. A row with a missing value is
 * passed over. */
xm_own_expression xm_own_expression_best(const double *activity, const double *expression,
                                         size_t samples, const uint32_t *rows, size_t count);

/* "activator" or "repressor"; "unclear" unless p times the candidates is below 0.05. */
const char *xm_own_expression_role(xm_own_expression own);

#endif

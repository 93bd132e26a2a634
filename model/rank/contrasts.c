#include "model/rank/contrasts.h"

#include "libcommon/base/memory.h"

xm_contrast xm_contrast_of_weights(const double *weight, size_t levels)
{
    size_t terms = 0;
    for (size_t level = 0; level < levels; level++)
        terms += weight[level] != 0;
    xm_contrast contrast = {xm_alloc(terms, sizeof *contrast.term), 0};
    for (size_t level = 0; level < levels; level++) {
        if (weight[level] != 0)
            contrast.term[contrast.count++] = (xm_term){level, weight[level]};
    }
    return contrast;
}

double xm_contrast_value(const xm_contrast *contrast, const double *level)
{
    double value = 0;
    for (size_t i = 0; i < contrast->count; i++)
        value += contrast->term[i].weight * level[contrast->term[i].level];
    return value;
}

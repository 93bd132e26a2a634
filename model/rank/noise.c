#include "model/rank/noise.h"

#include <string.h>

#include "model/linalg/blas.h"

xm_noise xm_noise_make(const xm_sample_model *design, const xm_contrast *contrasts, size_t count)
{
    size_t samples = design->samples;
    size_t groups = design->groups.count;
    bool has_mean = false;
    for (size_t i = 0; i < count; i++)
        has_mean = has_mean || contrasts[i].term[contrasts[i].count - 1].level == groups;
    size_t vectors = design->directions + has_mean;
    xm_noise noise = {design,
                      contrasts,
                      count,
                      xm_partition_members(design->groups, samples),
                      vectors,
                      xm_alloc(vectors * samples, sizeof(double)),
                      xm_alloc(count * vectors, sizeof(double))};
    for (size_t v = 0; v < design->directions; v++) {
        const double *direction = xm_sample_model_batch(design, v);
        memcpy(noise.vector + v * samples, direction, samples * sizeof *direction);
        for (size_t i = 0; i < count; i++)
            noise.multiple[i * vectors + v] =
                -xm_contrast_value(&contrasts[i], direction + samples);
    }
    for (size_t s = 0; s < samples && has_mean; s++)
        noise.vector[design->directions * samples + s] =
            design->share[design->groups.of[s]] / (double)groups;
    for (size_t i = 0; i < count && has_mean; i++) {
        const xm_term *last = &contrasts[i].term[contrasts[i].count - 1];
        noise.multiple[i * vectors + design->directions] = last->level == groups ? last->weight : 0;
    }
    return noise;
}

typedef struct {
    const xm_noise *noise;
    const double *se, *correlation; /* the latter is NULL for independent noise */
    double *of_group;               /* the variance of each group's mean */
    double *with_group;             /* groups x vectors */
    double *of_vectors;             /* vectors x vectors */
} covariances;

static double between_groups(const covariances *known, size_t first, size_t second)
{
    const xm_noise *noise = known->noise;
    const xm_sample_model *design = noise->design;
    if (!known->correlation)
        return first == second ? design->share[first] : 0;
    double sum = 0;
    XM_FOR_LIST (s, &noise->members, first) {
        const double *row = known->correlation + *s * design->samples;
        double line = 0;
        XM_FOR_LIST (t, &noise->members, second)
            line += row[*t] * known->se[*t];
        sum += known->se[*s] * line;
    }
    return sum * design->share[first] * design->share[second];
}

static void add_vector(const covariances *known, size_t v)
{
    const xm_noise *noise = known->noise;
    const xm_sample_model *design = noise->design;
    size_t samples = design->samples;
    double *scaled = xm_duplicate(noise->vector + v * samples, samples, sizeof *scaled);
    double *image = xm_duplicate(scaled, samples, sizeof *image);
    for (size_t s = 0; s < samples && known->correlation; s++)
        scaled[s] *= known->se[s];
    for (size_t s = 0; s < samples; s++) {
        if (known->correlation)
            image[s] = known->se[s] * xm_dot(known->correlation + s * samples, scaled, samples);
        size_t group = design->groups.of[s];
        known->with_group[group * noise->vectors + v] += design->share[group] * image[s];
    }
    for (size_t other = 0; other < noise->vectors; other++)
        known->of_vectors[v * noise->vectors + other] =
            xm_dot(image, noise->vector + other * samples, samples);
    free(scaled);
    free(image);
}

static double variance_of(const covariances *known, size_t index)
{
    const xm_noise *noise = known->noise;
    size_t vectors = noise->vectors;
    const xm_contrast *contrast = &noise->contrasts[index];
    const double *multiple = noise->multiple + index * vectors;
    const xm_term *end = contrast->term + contrast->count;
    double variance = 0;
    for (const xm_term *a = contrast->term; a < end && a->level < noise->members.count; a++) {
        double others =
            vectors ? xm_dot(multiple, known->with_group + a->level * vectors, vectors) : 0;
        for (const xm_term *b = contrast->term; b < a; b++)
            others += b->weight * between_groups(known, b->level, a->level);
        variance += a->weight * (a->weight * known->of_group[a->level] + 2 * others);
    }
    for (size_t v = 0; v < vectors; v++)
        variance += multiple[v] * xm_dot(multiple, known->of_vectors + v * vectors, vectors);
    return XM_MAX(variance, 0);
}

/* Returns the expected sum of squares that the design explains. */
static double propagate(const xm_noise *noise, const double *se, const double *correlation,
                        double *variance)
{
    size_t groups = noise->members.count;
    covariances known = {noise,
                         se,
                         correlation,
                         xm_alloc(groups, sizeof(double)),
                         xm_alloc(groups * noise->vectors, sizeof(double)),
                         xm_alloc(noise->vectors * noise->vectors, sizeof(double))};
    double explained = 0;
    for (size_t group = 0; group < groups; group++) {
        known.of_group[group] = between_groups(&known, group, group);
        explained += known.of_group[group] / noise->design->share[group];
    }
    for (size_t v = 0; v < noise->vectors; v++)
        add_vector(&known, v);
    for (size_t v = 0; v < noise->design->directions; v++)
        explained += known.of_vectors[v * (noise->vectors + 1)];
    for (size_t i = 0; i < noise->count; i++)
        variance[i] = variance_of(&known, i);
    free(known.of_group);
    free(known.with_group);
    free(known.of_vectors);
    return explained;
}

double xm_noise_propagate(const xm_noise *noise, const double *se, const double *correlation,
                          double *variance)
{
    size_t samples = noise->design->samples;
    double total = 0;
    for (size_t s = 0; s < samples; s++)
        total += se[s] * se[s] * correlation[s * (samples + 1)];
    return total - propagate(noise, se, correlation, variance);
}

void xm_noise_of_unit(const xm_noise *noise, double *variance)
{
    propagate(noise, NULL, NULL, variance);
}

void xm_noise_free(xm_noise *noise)
{
    xm_lists_free(&noise->members);
    free(noise->vector);
    free(noise->multiple);
    *noise = (xm_noise){0};
}

#include "tools/actreport/ranked_fit.h"

#include <math.h>
#include <string.h>

#include "libcommon/base/memory.h"
#include "libcommon/signatures/regulators.h"
#include "model/linalg/span.h"
#include "model/rank/strength.h"

static int list_regulators(ranked_fit *model, xm_pairs *signatures, xm_error *err)
{
    const xm_ranking *ranking = &model->ranking;
    const xm_names *fitted = &model->fit.signatures.names;
    model->entry = xm_alloc(ranking->entries.names.count, sizeof *model->entry);
    model->entry_of = xm_alloc(fitted->count, sizeof *model->entry_of);
    for (size_t signature = 0; signature < fitted->count; signature++)
        model->entry_of[signature] = XM_NONE;
    for (size_t entry = 0; entry < ranking->entries.names.count; entry++) {
        size_t signature = xm_names_find(fitted, xm_ranking_signature(ranking, entry));
        if (signature == XM_NONE)
            return xm_fail(err, "%s: signature '%s' is not in %s; give the ranking of that fit",
                           ranking->file, xm_ranking_signature(ranking, entry), model->fit.file);
        size_t known = model->regulators.count;
        size_t regulator = xm_names_add(&model->regulators, xm_ranking_regulator(ranking, entry));
        if (regulator == known)
            model->entry[regulator] = entry;
        if (!ranking->by_regulator)
            model->entry_of[signature] = entry;
        xm_pairs_add(signatures, regulator, signature);
    }
    if (model->regulators.count == 0)
        return xm_fail(err, "%s: ranks nothing, so there is nothing to report", ranking->file);
    return 0;
}

/* A ranking by regulator names only the best signature of each; the fit has the others. */
static void add_other_signatures(const ranked_fit *model, xm_pairs *signatures)
{
    const xm_labels *fitted = &model->fit.signatures;
    size_t *order = xm_fit_strongest(&model->fit);
    for (size_t i = 0; i < fitted->names.count; i++) {
        xm_names names = xm_regulators_split(xm_regulator_list(fitted, order[i]));
        for (size_t n = 0; n < names.count; n++) {
            size_t regulator = xm_names_find(&model->regulators, names.name[n]);
            if (regulator != XM_NONE &&
                strcmp(fitted->names.name[order[i]],
                       xm_ranking_signature(&model->ranking, regulator)) != 0)
                xm_pairs_add(signatures, regulator, order[i]);
        }
        xm_names_free(&names);
    }
    free(order);
}

/* In a calibrated ranking, a contrast weighs the samples alike for every signature. The weights are
 * not stored, but a ranking of another fit has none that give its activities. */
static int check_origin(const ranked_fit *model, xm_error *err)
{
    const double rounding = 0.01; /* a spreadsheet may have cut digits */
    const xm_ranking *ranking = &model->ranking;
    const xm_fit_table *fit = &model->fit;
    size_t entries = ranking->entries.names.count;
    size_t samples = fit->sheet.samples.names.count;
    if (ranking->contrasts.count == 0 || isnan(ranking->score->log_p))
        return 0;
    double *activities = xm_alloc(entries, samples * sizeof *activities);
    double *effects = xm_alloc(entries, sizeof *effects);
    for (size_t entry = 0; entry < entries; entry++) {
        size_t signature =
            xm_names_find(&fit->signatures.names, xm_ranking_signature(ranking, entry));
        memcpy(activities + entry * samples, fit->activity + signature * samples,
               samples * sizeof *activities);
        effects[entry] = effects_of(model, entry)->activity;
    }
    double unexplained = xm_share_outside_span(activities, entries, samples, effects);
    free(activities);
    free(effects);
    if (unexplained > rounding)
        return xm_fail(err, "%s: its activities do not follow from %s; run rankz on that fit again",
                       ranking->file, fit->file);
    return 0;
}

int ranked_fit_read(const char *fit, const char *ranking, ranked_fit *out, xm_error *err)
{
    if (xm_fit_table_read(fit, &out->fit, err) < 0 ||
        xm_ranking_read(ranking, &out->ranking, err) < 0)
        return -1;
    xm_pairs signatures = {0};
    int status = list_regulators(out, &signatures, err);
    if (status == 0)
        status = check_origin(out, err);
    if (status == 0 && out->ranking.by_regulator)
        add_other_signatures(out, &signatures);
    out->signatures = xm_lists_make(&signatures, out->regulators.count);
    out->contrast_of = xm_names_match(&out->fit.sheet.groups, &out->ranking.contrasts, NULL);
    return status;
}

size_t strongest_contrast(const ranked_fit *model, size_t entry)
{
    const xm_effect *effect = effects_of(model, entry);
    if (xm_effects_mirror(effect, model->ranking.contrasts.count))
        return 1;
    size_t best = XM_NONE;
    double largest = 0;
    for (size_t c = 0; c < model->ranking.contrasts.count; c++) {
        double size = fabs(isnan(effect[c].z) ? effect[c].activity : effect[c].z);
        if (size > largest) {
            largest = size;
            best = c;
        }
    }
    return best;
}

void ranked_fit_free(ranked_fit *model)
{
    free(model->label);
    xm_fit_table_free(&model->fit);
    xm_ranking_free(&model->ranking);
    course_free(&model->course);
    xm_names_free(&model->regulators);
    free(model->entry);
    xm_lists_free(&model->signatures);
    free(model->entry_of);
    free(model->contrast_of);
    *model = (ranked_fit){0};
}

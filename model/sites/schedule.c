#include "model/sites/schedule.h"

/* EM stops at this change of a log prior, or when it has spent its steps. */
#define CONVERGED 0.01
enum { FIRST_STEPS = 4, MOST_STEPS = 8 };
/* In sequences. The unknown element is frequent, and has a single prior. */
enum { SMALLEST_SAMPLE = 64, SAMPLE_GROWTH = 4, MOTIF_SAMPLE = 6000, UNKNOWN_SAMPLE = 600 };
/* The sequences that the steps on the largest sample may read in all. */
enum { MOTIF_BUDGET = 4000, UNKNOWN_BUDGET = 1000 };

static void iterate(xm_panel *panel, xm_sequence_picks picks, size_t steps)
{
    do
        xm_pass_tally(panel, picks);
    while (xm_panel_update(panel) > CONVERGED && --steps > 0);
}

/* Newton's steps square the error. So the priors are first fitted to growing samples, and a step or
 * two on a large sample then bring them within its sampling error. */
void xm_priors_fit(xm_panel *panel, xm_sequence_picks all)
{
    all.count = XM_MIN(all.count, panel->unknown_length ? UNKNOWN_SAMPLE : MOTIF_SAMPLE);
    /* Rivals take EM's own short steps. */
    size_t levels = 0, slowness = panel->compete && !panel->unknown_length ? 2 : 1;
    for (size_t count = all.count; (count /= SAMPLE_GROWTH) >= SMALLEST_SAMPLE;)
        levels++;
    for (size_t level = levels; level > 0; level--) {
        xm_sequence_picks sample = all;
        for (size_t i = 0; i < level; i++)
            sample.count /= SAMPLE_GROWTH;
        iterate(panel, sample, slowness * (level == levels ? FIRST_STEPS : 1));
    }
    size_t steps = XM_MAX((panel->unknown_length ? UNKNOWN_BUDGET : MOTIF_BUDGET) / all.count, 1);
    iterate(panel, all, slowness * XM_MIN(steps, MOST_STEPS));
}

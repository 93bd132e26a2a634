#include <math.h>

#include "model/stats/select.h"
#include "tools/actreport/figures.h"

enum { BOX_STEP = 40, BOX_HEIGHT = 20, PLOT_WIDTH = 460 };

five_numbers comparison_summary(const grouped_listing *comparison, size_t model)
{
    double *r2 = xm_alloc(xm_list_length(&comparison->rows, model), sizeof *r2);
    size_t count = 0;
    XM_FOR_LIST (row, &comparison->rows, model) {
        r2[count] = xm_listing_number(&comparison->table, XM_COMPARISON_R2, *row);
        if (!isnan(r2[count]))
            count++;
    }
    double *scratch = xm_alloc(count, sizeof *scratch);
    double quartile[5];
    for (size_t i = 0; i < XM_COUNT(quartile); i++)
        quartile[i] = count ? xm_select_quantile(r2, count, (double)i / 4, scratch) : NAN;
    free(r2);
    free(scratch);
    return (five_numbers){count, quartile[0], quartile[1], quartile[2], quartile[3], quartile[4]};
}

/* Tukey's box: whiskers reach the last value within 1.5 box lengths, and the rest are dots. */
static void put_box(xm_buffer *out, const grouped_listing *comparison, size_t model, const scale *x,
                    double y)
{
    five_numbers box = comparison_summary(comparison, model);
    if (box.count == 0)
        return;
    double reach = 1.5 * (box.upper - box.lower);
    scale whiskers = {.low = box.lower, .high = box.upper};
    put(out, "<g stroke=\"%s\" fill=\"%s\" fill-opacity=\".2\">", series_colour(0),
        series_colour(0));
    XM_FOR_LIST (row, &comparison->rows, model) {
        double r2 = xm_listing_number(&comparison->table, XM_COMPARISON_R2, *row);
        if (r2 < box.lower - reach || r2 > box.upper + reach)
            put(out, "<circle cx=\"%g\" cy=\"%g\" r=\"2\"/>", scale_at(x, r2), y);
        else
            scale_include(&whiskers, r2);
    }
    double lower = scale_at(x, box.lower);
    double upper = scale_at(x, box.upper);
    double top = y - BOX_HEIGHT / 2.0;
    put(out, "<path d=\"M%g %gH%gM%g %gH%gM%g %gH%gv%zuH%gz\"/>", scale_at(x, whiskers.low), y,
        lower, upper, y, scale_at(x, whiskers.high), lower, top, upper, (size_t)BOX_HEIGHT, lower);
    put(out, "<path stroke-width=\"2.5\" d=\"M%g %gv%zu\"/></g>", scale_at(x, box.median), top,
        (size_t)BOX_HEIGHT);
}

void draw_comparison(xm_buffer *out, const grouped_listing *comparison)
{
    const xm_names *models = &comparison->table.column[XM_COMPARISON_MODEL].texts;
    double left = 16 + widest_label(models);
    scale x = {0, 0, left, left + PLOT_WIDTH};
    const scale y = {0, 1, 4 + BOX_STEP * (double)models->count, 4};
    for (size_t row = 0; row < comparison->table.rows; row++)
        scale_include(&x, xm_listing_number(&comparison->table, XM_COMPARISON_R2, row));
    scale_pad(&x);
    svg_open(out, x.to + 16, y.from + 44, "Held-out variance explained by each model");
    put_x_axis(out, &x, &y, "held-out R\u00b2");
    for (size_t model = 0; model < models->count; model++) {
        double middle = y.to + BOX_STEP * ((double)model + 0.5);
        put_label(out, left - 10, middle, "end", models->name[model]);
        put_box(out, comparison, model, &x, middle);
    }
    svg_close(out);
}

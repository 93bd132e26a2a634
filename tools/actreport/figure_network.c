#include <math.h>

#include "tools/actreport/figures.h"

#define EDGE "#7f93a6"

enum { NODE_STEP = 21, HEADING = 28, REACH = 170, SCORE_WIDTH = 44, LEAST_ROWS = 5 };

typedef struct {
    double x, y, half_width; /* of the regulator's box */
    double highest;          /* score */
} centre;

static double width_of(const centre *middle, double score)
{
    return 0.8 + 3 * sqrt(fmax(score, 0) / middle->highest);
}

static void put_arrowhead(xm_buffer *out, double x, double y)
{
    put(out, "<path d=\"M%g %gl-8 -4.5v9z\" fill=\"" EDGE "\"/>", x, y);
}

static void put_edge(xm_buffer *out, const centre *middle, const neighbour *node, bool outgoing,
                     double y)
{
    double side = outgoing ? 1 : -1;
    double near = middle->x + side * (middle->half_width + (outgoing ? 0 : 8));
    double far = middle->x + side * (middle->half_width + REACH);
    put(out,
        "<g data-score=\"%e\"><path d=\"M%g %gC%g %g %g %g %g %g\" fill=\"none\" stroke=\"" EDGE
        "\" stroke-opacity=\".7\" stroke-width=\"%g\"/>",
        node->score, near, middle->y, (near + far) / 2, middle->y, (near + far) / 2, y, far, y,
        width_of(middle, node->score));
    put_arrowhead(out, outgoing ? far + 8 : near + 8, outgoing ? y : middle->y);
    put(out,
        "<text x=\"%g\" y=\"%g\" dy=\".35em\" text-anchor=\"middle\" fill=\"" MUTED
        "\" font-size=\"11\">%.3g</text>",
        far + side * (SCORE_WIDTH / 2.0 + 4), y, node->score);
    if (node->page)
        put(out, "<a href=\"#regulator-%-s\">", node->page);
    put_label(out, far + side * (SCORE_WIDTH + 4), y, outgoing ? "start" : "end", node->name);
    put(out, node->page ? "</a></g>" : "</g>");
}

static void put_centre(xm_buffer *out, const centre *middle, const char *regulator, double loop)
{
    if (!isnan(loop))
        put(out,
            "<g data-score=\"%e\"><path d=\"M%g %gc8 -34 -30 -34 -24 -7\" fill=\"none\" "
            "stroke=\"" EDGE
            "\" stroke-width=\"%g\"/><path d=\"M%g %gl-5.5 -7l9 -1.5z\" fill=\"" EDGE
            "\"/><text x=\"%g\" y=\"%g\" text-anchor=\"middle\" fill=\"" MUTED
            "\" font-size=\"11\">%.3g</text></g>",
            loop, middle->x + 11, middle->y - 14, width_of(middle, loop), middle->x - 11.5,
            middle->y - 14, middle->x, middle->y - 47, loop);
    put(out,
        "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"28\" rx=\"14\" fill=\"" INK "\"/>"
        "<g fill=\"#fff\" font-weight=\"bold\">",
        middle->x - middle->half_width, middle->y - 14, 2 * middle->half_width);
    put_label(out, middle->x, middle->y, "middle", regulator);
    put(out, "</g>");
}

void draw_network(xm_buffer *out, const neighbourhood *near, const char *regulator)
{
    static const char *const headings[] = {"Targeted by", "Targets"};
    centre middle = {.half_width = label_width(regulator) / 2 + 16,
                     .highest = fmax(near->loop, 1e-9)};
    size_t drawn[2];
    double margin[2] = {40, 40};
    for (size_t side = 0; side < 2; side++) {
        drawn[side] = XM_MIN(near->count[side], MOST_NEIGHBOURS_DRAWN);
        for (size_t i = 0; i < drawn[side]; i++) {
            margin[side] = fmax(margin[side], label_width(near->side[side][i].name));
            middle.highest = fmax(middle.highest, near->side[side][i].score);
        }
    }
    double arm = middle.half_width + REACH + SCORE_WIDTH + 8;
    double height = NODE_STEP * (double)XM_MAX(XM_MAX(drawn[0], drawn[1]), LEAST_ROWS);
    middle.x = margin[0] + arm;
    middle.y = HEADING + height / 2;
    svg_open(out, middle.x + arm + margin[1], HEADING + height + 4, "Local network of regulators");
    for (size_t side = 0; side < 2; side++) {
        if (drawn[side] == 0)
            continue;
        put(out, "<text x=\"%g\" y=\"14\" text-anchor=\"%s\" font-weight=\"bold\">%s</text>",
            middle.x + (side ? 1 : -1) * (middle.half_width + REACH + 8), side ? "start" : "end",
            headings[side]);
        for (size_t i = 0; i < drawn[side]; i++)
            put_edge(out, &middle, &near->side[side][i], side == 1,
                     middle.y + NODE_STEP * ((double)i - (double)(drawn[side] - 1) / 2));
    }
    put_centre(out, &middle, regulator, near->loop);
    svg_close(out);
}

/* What the SVG figures share: the frame, axes, legends and colours. Styles are attributes, so that
 * a figure looks the same in the report and as a file. */
#ifndef ACTREPORT_CHART_H
#define ACTREPORT_CHART_H

#include "libcommon/base/names.h"
#include "tools/actreport/markup.h"

#define INK "#1f2933"
#define MUTED "#5b6773"
#define GRID "#e6e9ed"
#define UP "#b8430f"
#define DOWN "#1f66a8"
#define MISSING "#b4b9bf"

enum { SERIES_COLOURS = 7, LONGEST_LABEL = 26 };

/* Okabe and Ito's colours, which stay apart in colour blindness. They repeat after the last. */
const char *series_colour(size_t series);

/* From blue at -1 through white to vermilion at 1; grey for NaN. */
phrase diverging_colour(double value);

void svg_open(xm_buffer *out, double width, double height, const char *description);
void svg_close(xm_buffer *out);

/* The room that a label needs, and the most that any of several does. */
double label_width(const char *text);
double widest_label(const xm_names *names);

/* Text that is centred on `y`, and shortened if need be. `anchor` is start, middle or end. */
void put_label(xm_buffer *out, double x, double y, const char *anchor, const char *text);
/* The same, turned anticlockwise about its anchor. */
void put_turned_label(xm_buffer *out, double x, double y, double degrees, const char *anchor,
                      const char *text);

/* Values from `low` to `high` lie at the coordinates `from` to `to`. */
typedef struct {
    double low, high, from, to;
} scale;

/* Start with low = INFINITY and high = -INFINITY, or with a value that must show. */
void scale_include(scale *axis, double value);
/* Adds a margin, and gives an empty range a width. */
void scale_pad(scale *axis);
double scale_at(const scale *axis, double value);

/* Round ticks with grid lines across the other axis, and a title. Zero's line is darker. */
void put_y_axis(xm_buffer *out, const scale *x, const scale *y, const char *title);
void put_x_axis(xm_buffer *out, const scale *x, const scale *y, const char *title);

/* Series' names in their colours, downwards from (x, y); nothing for a single series. */
double legend_width(const xm_names *series);
void put_legend(xm_buffer *out, double x, double y, const xm_names *series);

/* A bar of the diverging colours from -limit to limit, that takes this much room. */
enum { COLOUR_KEY_WIDTH = 90, COLOUR_KEY_HEIGHT = 150 };
void put_colour_key(xm_buffer *out, double x, double y, double limit, const char *title);

#endif

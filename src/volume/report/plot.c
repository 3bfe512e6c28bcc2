#include "volume/report/plot.h"

#include <limits.h>
#include <math.h>

#include "base/sizes.h"
#include "volume/report/html.h"

/* In the units of the SVG, which are about a pixel. */
enum {
    LEFT = 72,
    TOP = 10,
    WIDTH = 900,
    HEIGHT = 180,
    RIGHT_MARGIN = 28,
    BOTTOM_MARGIN = 46,
    X_TICKS = 10,
    Y_TICKS = 5
};

/* A linear y axis covers at least this part of the values' size, so that the noise of a steady curve looks small. */
#define LEAST_RELATIVE_RANGE 0.1

/* On a logarithmic axis these are powers of ten. */
typedef struct {
    double low, high, tick;
} Axis;

/* The values that fall on one unit of the width. Drawing both extremes keeps a single outlier among a million. */
typedef struct {
    bool used, marked;
    float least, most, marked_value;
} Column;

typedef struct {
    Axis x, y;
    bool logarithmic;
    Column columns[WIDTH + 1];
} Drawing;

/* The least of 1, 2 and 5 times a power of ten that cuts `length` into at most `parts`. */
static double round_step(double length, int parts) {
    const double least = length / parts, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static int number_at(const Plot *plot, int index) {
    return plot->numbers ? plot->numbers[index] : index;
}

static void fill_columns(const Plot *plot, Drawing *drawing) {
    int first = INT_MAX, last = INT_MIN;
    for (int i = 0; i < plot->count; i++) {
        first = min_int(first, number_at(plot, i));
        last = max_int(last, number_at(plot, i));
    }
    const int length = max_int(last - first, 1);
    const double scale = (double)WIDTH / length;
    drawing->x = (Axis){plot->origin + plot->step * first, plot->origin + plot->step * (first + length),
                        round_step(plot->step * max_int(length, X_TICKS), X_TICKS)};
    for (int i = 0; i < plot->count; i++) {
        Column *column = &drawing->columns[(int)((number_at(plot, i) - first) * scale + 0.5)];
        const float value = plot->values[i];
        if (plot->marked && plot->marked[i]) {
            column->marked = true;
            column->marked_value = value;
        }
        if (!isfinite(value)) continue;
        column->least = column->used ? min_float(column->least, value) : value;
        column->most = column->used ? max_float(column->most, value) : value;
        column->used = true;
    }
}

/* From one tick to another, around all values that it can show. */
static Axis fit_y_axis(const Drawing *drawing) {
    double low = INFINITY, high = -INFINITY;
    for (const Column *column = drawing->columns; column <= drawing->columns + WIDTH; column++)
        for (int end = 0; column->used && end < 2; end++) {
            const double value = end ? column->most : column->least;
            const double place = drawing->logarithmic ? log10(value) : value;
            low = isfinite(place) ? fmin(low, place) : low;
            high = isfinite(place) ? fmax(high, place) : high;
        }
    if (low > high) low = high = 0;
    const double size = fmax(fabs(low), fabs(high));
    const double least_range = drawing->logarithmic || size == 0 ? 1 : LEAST_RELATIVE_RANGE * size;
    const double margin = fmax(least_range - (high - low), 0) / 2, step = round_step(high - low + 2 * margin, Y_TICKS);
    const double tick = drawing->logarithmic ? fmax(step, 1) : step;
    return (Axis){floor((low - margin) / tick) * tick, ceil((high + margin) / tick) * tick, tick};
}

static double fraction(Axis axis, double place) {
    return (place - axis.low) / (axis.high - axis.low);
}

/* A value that the axis cannot show lies on its lower edge. */
static double y_of(const Drawing *drawing, double value) {
    const double place = drawing->logarithmic ? log10(value) : value;
    return TOP + HEIGHT * (isfinite(place) ? 1 - fraction(drawing->y, place) : 1);
}

static void print_ticks(FILE *page, const Drawing *drawing) {
    const Axis x = drawing->x, y = drawing->y;
    for (int64_t i = llround(ceil(x.low / x.tick)); (double)i * x.tick <= x.high; i++) {
        const double value = (double)i * x.tick, at = LEFT + WIDTH * fraction(x, value);
        fprintf(page, "<path class=grid d='M%.1f %dv%d'/><text x=%.1f y=%d>%.7g</text>\n", at, TOP, HEIGHT + 4, at,
                TOP + HEIGHT + 19, value);
    }
    for (int64_t i = llround(y.low / y.tick); i <= llround(y.high / y.tick); i++) {
        const double place = (double)i * y.tick, at = TOP + HEIGHT * (1 - fraction(y, place));
        fprintf(page, "<path class=grid d='M%d %.1fh%d'/><text class=y x=%d y=%.1f>%g</text>\n", LEFT - 4, at,
                WIDTH + 4, LEFT - 8, at + 4, drawing->logarithmic ? pow(10, place) : place);
    }
}

static void print_labels(FILE *page, const Plot *plot) {
    fprintf(page, "<text x=%d y=%d>", LEFT + WIDTH / 2, TOP + HEIGHT + 40);
    html_text(page, plot->x_label);
    fprintf(page, "</text>\n<text transform='translate(12 %d) rotate(-90)'>", TOP + HEIGHT / 2);
    html_text(page, plot->y_label);
    fputs("</text>\n", page);
}

/* A column's extremes come in the order that carries on from the last. A lone value, given twice, shows as a dot. */
static void print_curve(FILE *page, const Drawing *drawing, bool filled) {
    fputs(filled ? "<polygon class='curve filled' points='" : "<polyline class=curve points='", page);
    if (filled) fprintf(page, "%d,%d %d,%d ", LEFT + WIDTH, TOP + HEIGHT, LEFT, TOP + HEIGHT);
    float last = 0;
    for (int x = 0; x <= WIDTH; x++) {
        const Column *column = &drawing->columns[x];
        if (!column->used) continue;
        const bool rising = fabsf(column->least - last) < fabsf(column->most - last);
        last = rising ? column->most : column->least;
        fprintf(page, "%d,%.1f %d,%.1f ", LEFT + x, y_of(drawing, rising ? column->least : column->most), LEFT + x,
                y_of(drawing, last));
    }
    fputs("'/>\n", page);
}

static void print_marks(FILE *page, const Drawing *drawing) {
    for (int x = 0; x <= WIDTH; x++)
        if (drawing->columns[x].marked)
            fprintf(page, "<circle class=mark cx=%d cy=%.1f r=4 />\n", LEFT + x,
                    y_of(drawing, drawing->columns[x].marked_value));
}

void plot_print(FILE *page, const Plot *plot) {
    Drawing drawing = {.logarithmic = plot->logarithmic};
    fill_columns(plot, &drawing);
    drawing.y = fit_y_axis(&drawing);
    fprintf(page, "<svg viewBox='0 0 %d %d'>\n", LEFT + WIDTH + RIGHT_MARGIN, TOP + HEIGHT + BOTTOM_MARGIN);
    print_ticks(page, &drawing);
    print_labels(page, plot);
    print_curve(page, &drawing, plot->filled);
    print_marks(page, &drawing);
    fputs("</svg>\n", page);
}

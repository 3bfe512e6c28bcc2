/* What the examination saw of the views, and the rotation axis. */
#include <math.h>

#include "volume/report/html.h"
#include "volume/report/image.h"
#include "volume/report/plot.h"
#include "volume/report/sections.h"

enum { CONTRAST_LINES = 8 };

/* Neither picture has true proportions: one axis counts views, or a few rows. */
#define PICTURE_ASPECT 1.5

static void print_levels(FILE *page, const ScanSummary *scan) {
    if (!scan->levels || scan->views == 0) {
        html_absent(page, "No levels of the views", "they were not measured");
        return;
    }
    html_begin_figure(page, "Level of each view");
    plot_print(page, &(Plot){.x_label = "view, as input.exclude counts",
                             .y_label = "mean of the view",
                             .count = scan->views,
                             .values = scan->levels,
                             .numbers = scan->frames,
                             .step = 1,
                             .marked = scan->odd});
    html_end_figure(page,
                    "The curve should be smooth: a step means that the beam changed, and red dots mark views that "
                    "are without beam, saturated or repeated.");
}

/* From a few lines that are not odd: those of a closed shutter would leave the sample black. */
static bool find_sinogram_contrast(const ScanSummary *scan, Contrast *contrast, Error *error) {
    const Thumbnail *sinogram = &scan->sinogram;
    Thumbnail lines[CONTRAST_LINES];
    int count = 0;
    for (int i = 0; i < CONTRAST_LINES; i++) {
        const int64_t line = sample_position(i, CONTRAST_LINES, sinogram->height);
        if (!scan->odd || !scan->odd[sample_position((int)line, sinogram->height, scan->views)])
            lines[count++] = (Thumbnail){sinogram->width, 1, sinogram->values + line * sinogram->width};
    }
    return contrast_find(count ? lines : sinogram, max_int(count, 1), contrast, error);
}

static bool print_sinogram(FILE *page, const ScanSummary *scan, Error *error) {
    if (!scan->sinogram.values) {
        html_absent(page, "No sinogram", "none was kept");
        return true;
    }
    Image image = {.description = "A sinogram", .samples = &scan->sinogram, .aspect = PICTURE_ASPECT};
    char title[64];
    snprintf(title, sizeof title, "Sinogram of row %d", scan->sinogram_row);
    html_begin_figure(page, title);
    if (!find_sinogram_contrast(scan, &image.contrast, error) || !image_print(page, &image, error)) return false;
    html_end_figure(page, "With the views running downwards, each feature should trace a smooth wave: upright lines "
                          "become rings, level bands are faulty views, and jumps mean that the sample moved.");
    return true;
}

static bool print_opposite_views(FILE *page, const ScanSummary *scan, Error *error) {
    const Thumbnail *views = scan->opposite;
    if (!views->values) {
        html_absent(page, "No overlay of opposite views", "no pair of views half a turn apart was compared");
        return true;
    }
    Image image = {.description = "Two views", .samples = &views[0], .overlaid = &views[1], .aspect = PICTURE_ASPECT};
    html_begin_figure(page, "Opposite views, overlaid");
    if (!contrast_find(views, 2, &image.contrast, error) || !image_print(page, &image, error)) return false;
    html_end_figure(page,
                    "One view is magenta and its mirrored opposite green, so they should add up to grey: coloured "
                    "fringes mean a wrong centre, a tilt, wrong angles or a sample that moved.");
    return true;
}

/* Either number may be NAN. */
static void print_measure(FILE *page, const char *name, double value, double deviation, const char *unit) {
    fprintf(page, "<div><dt>%s</dt><dd>", name);
    if (isnan(value))
        fputs("<small>none detected</small>", page);
    else if (isnan(deviation))
        fprintf(page, "%.2f%s", value, unit);
    else
        fprintf(page, "%.2f &plusmn; %.2f%s", value, fmax(deviation, 0.01), unit);
    fputs("</dd></div>\n", page);
}

static void print_axis(FILE *page, const json_t *record, const ScanSummary *scan) {
    fputs("<h3>Rotation axis</h3>\n<dl class=measures>\n", page);
    const json_t *center = json_object_get(record, "center");
    if (json_is_number(center)) print_measure(page, "Centre used, in columns", json_number_value(center), NAN, "");
    if (scan) {
        print_measure(page, "Centre found, with its standard error", scan->found_center, scan->center_deviation, "");
        /* Only a cone or laminography has a central row. */
        if (json_object_get(json_object_get(record, "parameters"), "geometry.center_row"))
            fputs("<div><dt>Tilt</dt><dd><small>not checked in this beam</small></dd></div>\n", page);
        else
            print_measure(page, "Tilt", scan->tilt_deg, NAN, "&deg;");
    }
    fputs("</dl>\n", page);
}

static bool print_views(FILE *page, const ScanSummary *scan, Error *error) {
    print_levels(page, scan);
    fputs("<div class=pair>\n", page);
    if (!print_sinogram(page, scan, error) || !print_opposite_views(page, scan, error)) return false;
    fputs("</div>\n", page);
    return true;
}

bool section_scan(FILE *page, const json_t *record, const ScanSummary *scan, Error *error) {
    fputs("<h2>Scan</h2>\n", page);
    if (!scan)
        html_absent(page, "No levels, sinogram, opposite views or tilt",
                    "they come from the examination, which <code>input.checks = no</code> leaves out");
    if (scan && !print_views(page, scan, error)) return false;
    print_axis(page, record, scan);
    return true;
}

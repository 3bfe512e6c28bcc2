/* The preview's three cuts, and the histogram of their samples. */
#include <math.h>

#include "volume/report/html.h"
#include "volume/report/image.h"
#include "volume/report/plot.h"
#include "volume/report/sections.h"

enum { BINS = 256 };

static void print_size(FILE *page, const Volume *volume) {
    const VolumeShape *shape = &volume->shape;
    fprintf(page, "<p>%d slice%s of %d &times; %d voxels, %s", shape->slices, plural_s((size_t)shape->slices),
            shape->width, shape->height, volume_type_name(volume->type));
    if (shape->voxel_size_um > 0) fprintf(page, "; a voxel is %.4g &micro;m wide", shape->voxel_size_um);
    fputs(".</p>\n", page);
}

static bool print_cut(FILE *page, const Cuts *cuts, int cut, Error *error) {
    static const char *const titles[CUT_COUNT] = {"Slice", "Upright, along row", "Upright, along column"};
    const Image image = {.description = "A cut through the volume",
                         .samples = &cuts->samples[cut],
                         .contrast = cuts->contrast,
                         .aspect = (double)cuts->boxes[cut].width / cuts->boxes[cut].height};
    fprintf(page, "<div><p class=label>%s %d</p>", titles[cut], cuts->places[cut]);
    if (!image_print(page, &image, error)) return false;
    fputs("</div>\n", page);
    return true;
}

static bool print_cuts(FILE *page, const Cuts *cuts, Error *error) {
    const Volume *volume = cuts->volume;
    html_begin_figure(page, "Three cuts through the middle");
    fputs("<div class=cuts>\n", page);
    for (int cut = 0; cut < CUT_COUNT; cut++)
        if (!print_cut(page, cuts, cut, error)) return false;
    fprintf(page, "</div>\n<p class=scale>%.3g <span></span> %.3g (%s)</p>\n", stored_value(volume, cuts->contrast.low),
            stored_value(volume, cuts->contrast.high), volume_units_name(volume->units));
    html_end_figure(page,
                    "Edges should be sharp and single: arcs or doubled edges mean a wrong centre or a sample that "
                    "moved, rings mean faulty pixels, and straight streaks mean faulty views or opaque parts.");
    return true;
}

/* As for the contrast, the very first sample has the mask's value. */
static bool is_counted(const Cuts *cuts, float sample) {
    return isfinite(sample) && sample != cuts->samples[0].values[0];
}

static Contrast find_extremes(const Cuts *cuts) {
    float least = INFINITY, most = -INFINITY;
    for (const Thumbnail *set = cuts->samples; set < cuts->samples + CUT_COUNT; set++)
        for (int i = 0; i < set->width * set->height; i++) {
            if (!is_counted(cuts, set->values[i])) continue;
            least = min_float(least, set->values[i]);
            most = max_float(most, set->values[i]);
        }
    return (Contrast){least, most};
}

/* Bin i is centred on least + i * width. Returns how many bins it takes to reach the largest sample. */
static int count_samples(const Cuts *cuts, Contrast extremes, double width, float counts[BINS]) {
    const double scale = 1 / width;
    for (const Thumbnail *set = cuts->samples; set < cuts->samples + CUT_COUNT; set++)
        for (int i = 0; i < set->width * set->height; i++)
            if (is_counted(cuts, set->values[i])) counts[(int)((set->values[i] - extremes.low) * scale + 0.5)]++;
    return (int)((extremes.high - extremes.low) * scale + 0.5) + 1;
}

static void print_histogram(FILE *page, const Cuts *cuts) {
    const Volume *volume = cuts->volume;
    const Contrast extremes = find_extremes(cuts);
    if (extremes.low >= extremes.high) {
        html_absent(page, "No histogram", "the cuts hold a single value");
        return;
    }
    /* Bins that held unequal numbers of integer levels would draw a comb. */
    const bool levels = volume->type != VOXEL_FLOAT32;
    const double exact = (extremes.high - extremes.low) / (BINS - 1), width = levels ? ceil(exact) : exact;
    float counts[BINS] = {0};
    char label[64];
    snprintf(label, sizeof label, "attenuation (%s)", volume_units_name(volume->units));
    html_begin_figure(page, "Histogram of the cuts");
    plot_print(page, &(Plot){.x_label = label,
                             .y_label = "samples",
                             .count = count_samples(cuts, extremes, width, counts),
                             .values = counts,
                             .origin = stored_value(volume, extremes.low),
                             .step = levels ? width * volume_level_step(volume) : width,
                             .logarithmic = true,
                             .filled = true});
    html_end_figure(page,
                    "Air should make a peak at 0, and each material one of its own: air away from 0 means that the "
                    "flats do not fit the views, and a wall at an end means clipped values.");
}

bool section_volume(FILE *page, const Cuts *cuts, Error *error) {
    fputs("<h2>Volume</h2>\n", page);
    print_size(page, cuts->volume);
    if (!print_cuts(page, cuts, error)) return false;
    print_histogram(page, cuts);
    return true;
}

/* The preview's three cuts, and the histogram of their samples. */
#include <math.h>

#include "volume/report/html.h"
#include "volume/report/image.h"
#include "volume/report/plot.h"
#include "volume/report/sections.h"

enum { BINS = 256 };

/* In stored values. Bin i is centred on least + i * bin_width. */
typedef struct {
    float least, most;
    double bin_width;
    float counts[BINS];
} Histogram;

typedef struct {
    const char *heading, *elements, *titles[CUT_COUNT], *about_cuts;
} Wording;

static const Wording WORDINGS[] = {
    [CONTENT_VOLUME] =
        {.heading = "Volume",
         .elements = "voxels",
         .titles = {"Slice", "Upright, along row", "Upright, along column"},
         .about_cuts = "Edges should be sharp and single: arcs or doubled edges mean a wrong centre or a sample that "
                       "moved, rings mean faulty pixels, and straight streaks mean faulty views or opaque parts."},
    [CONTENT_SINOGRAMS] = {.heading = "Sinograms",
                           .elements = "pixels",
                           .titles = {"Sinogram", "View", "All views of column"},
                           .about_cuts = "These are after the corrections: upright lines that remain in the sinogram "
                                         "will become rings, and level bands streaks."}};

static void print_size(FILE *page, const Volume *volume) {
    const VolumeShape *shape = &volume->shape;
    fprintf(page, "<p>%d %s%s of %d &times; %d %s, %s", shape->slices, slice_noun(volume->content),
            plural_s((size_t)shape->slices), shape->width, shape->height, WORDINGS[volume->content].elements,
            volume_type_name(volume->type));
    if (shape->voxel_size_um > 0) fprintf(page, "; a voxel is %.4g &micro;m wide", shape->voxel_size_um);
    fputs(".</p>\n", page);
}

static bool print_cut(FILE *page, const Cuts *cuts, int cut, Error *error) {
    const Image image = {.description = "A cut through the volume",
                         .samples = &cuts->samples[cut],
                         .contrast = cuts->contrast,
                         .aspect = (double)cuts->boxes[cut].width / cuts->boxes[cut].height};
    fprintf(page, "<div><p class=label>%s %d</p>", WORDINGS[cuts->volume->content].titles[cut], cuts->places[cut]);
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
    html_end_figure(page, WORDINGS[volume->content].about_cuts);
    return true;
}

/* The samples of a line that lie inside the mask. The mask covers the ends of lines, and the very first sample has its
 * value. Air between them may have that value too, and counts. */
static Span unmasked(const Cuts *cuts, const float *line, int width) {
    const float mask = cuts->samples[0].values[0];
    Span span = {0, width};
    while (span.first < span.end && line[span.first] == mask) span.first++;
    while (span.first < span.end && line[span.end - 1] == mask) span.end--;
    return span;
}

static void widen_extremes(Histogram *histogram, float sample) {
    histogram->least = min_float(histogram->least, sample);
    histogram->most = max_float(histogram->most, sample);
}

static int bin_of(const Histogram *histogram, float sample) {
    return (int)(((double)sample - histogram->least) / histogram->bin_width + 0.5);
}

static void count_sample(Histogram *histogram, float sample) {
    histogram->counts[bin_of(histogram, sample)]++;
}

static inline void visit_samples(const Cuts *cuts, void (*visit)(Histogram *, float), Histogram *histogram) {
    for (const Thumbnail *set = cuts->samples; set < cuts->samples + CUT_COUNT; set++)
        for (int64_t y = 0; y < set->height; y++) {
            const float *line = set->values + y * set->width;
            const Span span = unmasked(cuts, line, set->width);
            for (int x = span.first; x < span.end; x++)
                if (isfinite(line[x])) visit(histogram, line[x]);
        }
}

static void print_histogram(FILE *page, const Cuts *cuts) {
    const Volume *volume = cuts->volume;
    Histogram histogram = {.least = INFINITY, .most = -INFINITY};
    visit_samples(cuts, widen_extremes, &histogram);
    if (histogram.least >= histogram.most) {
        html_absent(page, "No histogram", "the cuts hold a single value");
        return;
    }
    /* Bins that held unequal numbers of integer levels would draw a comb. */
    const bool levels = volume->type != VOXEL_FLOAT32;
    const double exact = ((double)histogram.most - histogram.least) / (BINS - 1);
    histogram.bin_width = levels ? ceil(exact) : exact;
    visit_samples(cuts, count_sample, &histogram);
    char label[64];
    snprintf(label, sizeof label, "%s (%s)", volume_quantity(volume), volume_units_name(volume->units));
    html_begin_figure(page, "Histogram of the cuts");
    plot_print(page, &(Plot){.x_label = label,
                             .y_label = "samples",
                             .count = bin_of(&histogram, histogram.most) + 1,
                             .values = histogram.counts,
                             .origin = stored_value(volume, histogram.least),
                             .step = histogram.bin_width * (levels ? volume_level_step(volume) : 1),
                             .logarithmic = true,
                             .filled = true});
    html_end_figure(page, "Air should make a peak at 0, and in slices each material one of its own: air away from 0 "
                          "means that the flats do not fit the views, and a wall at an end means clipped values.");
}

bool section_volume(FILE *page, const Cuts *cuts, Error *error) {
    fprintf(page, "<h2>%s</h2>\n", WORDINGS[cuts->volume->content].heading);
    print_size(page, cuts->volume);
    if (!print_cuts(page, cuts, error)) return false;
    print_histogram(page, cuts);
    return true;
}

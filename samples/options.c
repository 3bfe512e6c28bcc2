#include "options.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"

typedef struct {
    const char *name;
    size_t offset; /* in Options, of an int if `whole`, else of a double */
    bool whole;
    double least, most;
    const char *help;
} Number;

#define WHOLE(field) offsetof(Options, field), true
#define REAL(field) offsetof(Options, field), false

static const Number NUMBERS[] = {
    {"--width", WHOLE(sample.width), 4, MAX_COLUMNS, "detector columns (256)"},
    {"--rows", WHOLE(sample.rows), 1, MAX_ROWS, "detector rows (the width)"},
    {"--views", WHOLE(sample.views), 1, MAX_FRAMES / 2.0, "views (1.5 times the width)"},
    {"--center", REAL(sample.center), 0, MAX_COLUMNS, "the axis's column (the middle plus 1% of the width)"},
    {"--span", REAL(sample.span_deg), -36000, 36000,
     "degrees turned, without the end view (180, or 360 with the next two)"},
    {"--source-distance", REAL(sample.source_distance), 1, 1e9, "a cone beam, from this many pixels before the axis"},
    {"--laminography", REAL(sample.laminography_deg), -60, 60, "a plate, as geometry.laminography_deg (0)"},
    {"--center-row", REAL(sample.center_row), -MAX_ROWS, MAX_ROWS, "the row of the central ray (the middle)"},
    {"--flats", WHOLE(sample.flats), 1, 10000, "flat frames (8)"},
    {"--darks", WHOLE(sample.darks), 1, 10000, "dark frames (4)"},
    {"--noise", REAL(sample.noise), 0, 1, "photon noise, as a fraction of the open beam, such as 0.01 (0)"},
    {"--stripes", REAL(sample.stripes), 0, 0.5, "largest gain error in a fifth of the columns, such as 0.02 (0)"},
    {"--zingers", REAL(sample.zingers), 0, 0.1, "fraction of pixels struck, such as 0.001 (0)"},
    {"--zinger-size", WHOLE(sample.zinger_size), 1, 15, "side of a zinger in pixels, such as 3 for neutrons (1)"},
    {"--tilt", REAL(sample.tilt_deg), -45, 45, "degrees by which the axis leans, as geometry.tilt_deg (0)"},
    {"--jitter", REAL(sample.jitter[ACROSS]), 0, 1000, "each view's random shift along the rows, RMS pixels (0)"},
    {"--drift", REAL(sample.drift[ACROSS]), -1000, 1000, "pixels moved along the rows from first view to last (0)"},
    {"--vertical-jitter", REAL(sample.jitter[DOWN]), 0, 1000, "as --jitter, from row to row (0)"},
    {"--vertical-drift", REAL(sample.drift[DOWN]), -1000, 1000, "as --drift, from row to row (0)"},
    {"--shrink", REAL(sample.shrinking), 0, 1, "fraction of its radius that each ball loses during the scan (0)"},
    {"--hardening", REAL(sample.hardening), 0, 10, "cupping, as correction.beam_hardening, such as 0.5 (0)"},
    {"--flat-exposure", REAL(sample.flat_exposure), 0.01, 1.5, "the flats' exposure over the views' (1)"},
    {"--dark-sum", WHOLE(sample.dark_sum), 1, 600, "exposures summed in each dark (1)"},
    {"--seed", WHOLE(sample.seed), 0, 2147483647, "for noise, stripes, zingers and jitter (1)"},
    {"--size", WHOLE(truth_size), 1, MAX_SLICE_SIZE, "side of the true slice (the width)"},
    {"--at-view", WHOLE(truth_view), 0, MAX_FRAMES / 2.0, "the moment of the true slice, with --shrink (0)"},
    {"--threads", WHOLE(threads), 1, 1024, "threads (every CPU this process may use)"},
};
static const Number TRUTH_ROW = {"--truth", WHOLE(truth_row), 0, MAX_ROWS, NULL};

static const struct {
    const char *name;
    size_t offset; /* in Options, of a bool */
    const char *help;
} SWITCHES[] = {
    {"--flip", offsetof(Options, sample.flipped[ACROSS]), "store each frame with its columns in reverse order"},
    {"--vertical-flip", offsetof(Options, sample.flipped[DOWN]), "store each frame with its rows in reverse order"},
    {"--reverse", offsetof(Options, sample.reversed), "turn the sample against the stated angles"},
    {"--overwrite", offsetof(Options, overwrite), "replace existing files"},
    {"--help", offsetof(Options, help), "print this text"},
    {"--version", offsetof(Options, version), "print the version"},
};

void options_print_help(void) {
    printf("Usage: recon-sample [options] SCAN\n"
           "       recon-sample [options] --truth ROW FILE\n\n"
           "Writes an analytic scan of balls in a cylinder, and a parameter file for recon beside it.\n"
           "SCAN is a Data Exchange file if its name ends in .h5 or .hdf5, and otherwise a folder of TIFFs.\n\n");
    for (const Number *number = NUMBERS; number < NUMBERS + COUNT_OF(NUMBERS); number++)
        printf("  %s %-*s %s\n", number->name, 19 - (int)strlen(number->name), number->whole ? "N" : "X", number->help);
    printf("  --truth ROW FILE     the true slice of a detector row as float32: a TIFF for *.tif, else raw\n");
    for (int i = 0; i < COUNT_OF(SWITCHES); i++) printf("  %-20s %s\n", SWITCHES[i].name, SWITCHES[i].help);
}

static bool set_number(const Number *number, const char *text, Options *options, Error *error) {
    char *end;
    const double value = strtod(text, &end);
    const bool in_range = value >= number->least && value <= number->most;
    if (end == text || *end || !in_range || (number->whole && value != floor(value)))
        return FAIL(error, STATUS_USAGE, "%s takes a %snumber from %.10g to %.10g, not '%s'", number->name,
                    number->whole ? "whole " : "", number->least, number->most, text);
    void *field = (char *)options + number->offset;
    if (number->whole)
        *(int *)field = (int)value;
    else
        *(double *)field = value;
    return true;
}

/* Takes `--name VALUE` or `--name=VALUE`, and leaves `*next` after it. */
static bool parse_number(const char *word, char ***next, Options *options, Error *error) {
    const size_t length = strcspn(word, "=");
    for (const Number *number = NUMBERS; number < NUMBERS + COUNT_OF(NUMBERS); number++) {
        if (strlen(number->name) != length || strncmp(word, number->name, length) != 0) continue;
        if (word[length]) return set_number(number, word + length + 1, options, error);
        if (!**next) return FAIL(error, STATUS_USAGE, "%s needs a value", word);
        return set_number(number, *(*next)++, options, error);
    }
    return FAIL(error, STATUS_USAGE, "unknown option %s; see recon-sample --help", word);
}

static bool parse_truth(char ***next, Options *options, Error *error) {
    char **words = *next;
    if (!words[0] || !words[1]) return FAIL(error, STATUS_USAGE, "--truth needs a row and a file");
    *next += 2;
    options->truth = words[1];
    return set_number(&TRUTH_ROW, words[0], options, error);
}

static bool parse_scan(const char *word, Options *options, Error *error) {
    if (*options->scan) return FAIL(error, STATUS_USAGE, "'%s' would be a second scan; give one", word);
    int length = (int)strlen(word);
    while (length > 1 && word[length - 1] == '/') length--;
    return path_format(options->scan, error, "%.*s", length, word);
}

static bool parse_word(char ***next, Options *options, Error *error) {
    const char *word = *(*next)++;
    for (int i = 0; i < COUNT_OF(SWITCHES); i++) {
        if (strcmp(word, SWITCHES[i].name) != 0) continue;
        *(bool *)((char *)options + SWITCHES[i].offset) = true;
        return true;
    }
    if (strcmp(word, "--truth") == 0) return parse_truth(next, options, error);
    return *word == '-' ? parse_number(word, next, options, error) : parse_scan(word, options, error);
}

static bool complete_beam(Sample *sample, Error *error) {
    if (isnan(sample->center_row)) sample->center_row = (sample->rows - 1) / 2.0;
    if (isnan(sample->span_deg)) sample->span_deg = sample_crosses_rows(sample) ? 360 : 180;
    if (isfinite(sample->source_distance) && sample->laminography_deg != 0)
        return FAIL(error, STATUS_USAGE, "--source-distance does not go with --laminography; leave one of them out");
    if (sample->source_distance < sample->width)
        return FAIL(error, STATUS_USAGE, "--source-distance %g is too near the sample; give at least the width, %d",
                    sample->source_distance, sample->width);
    return sample->span_deg != 0 || FAIL(error, STATUS_USAGE, "--span must not be 0");
}

static bool complete(Options *options, Error *error) {
    Sample *sample = &options->sample;
    cpu_set_t cpus;
    if (!options->threads) options->threads = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    if (!options->truth_size) options->truth_size = sample->width;
    if (!sample->rows) sample->rows = sample->width;
    if (!sample->views) sample->views = sample->width * 3 / 2;
    if (isnan(sample->center)) sample->center = (sample->width - 1) / 2.0 + sample->width / 100.0;
    if (sample->center > sample->width - 1)
        return FAIL(error, STATUS_USAGE, "--center %g is off the detector, whose last column is %d", sample->center,
                    sample->width - 1);
    if (options->truth_row >= sample->rows)
        return FAIL(error, STATUS_USAGE, "--truth %d is off the detector, whose last row is %d", options->truth_row,
                    sample->rows - 1);
    if (options->truth_view >= sample->views)
        return FAIL(error, STATUS_USAGE, "--at-view %d is past the last view, which is %d", options->truth_view,
                    sample->views - 1);
    if (!complete_beam(sample, error)) return false;
    if (!*options->scan && !options->truth)
        return FAIL(error, STATUS_USAGE, "name the scan to write, such as balls.h5; see recon-sample --help");
    return true;
}

bool options_parse(int argc, char **argv, Options *options, Error *error) {
    *options = (Options){.sample = {.width = 256,
                                    .center = NAN,
                                    .center_row = NAN,
                                    .span_deg = NAN,
                                    .source_distance = INFINITY,
                                    .flats = 8,
                                    .darks = 4,
                                    .zinger_size = 1,
                                    .flat_exposure = 1,
                                    .dark_sum = 1,
                                    .seed = 1}};
    for (char **next = argv + 1; next < argv + argc;)
        if (!parse_word(&next, options, error)) return false;
    return options->help || options->version || complete(options, error);
}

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
    {"--span", REAL(sample.span_deg), -36000, 36000, "degrees turned, without the end view (180)"},
    {"--flats", WHOLE(sample.flats), 1, 10000, "flat frames (8)"},
    {"--darks", WHOLE(sample.darks), 1, 10000, "dark frames (4)"},
    {"--noise", REAL(sample.noise), 0, 1, "photon noise, as a fraction of the open beam, such as 0.01 (0)"},
    {"--stripes", REAL(sample.stripes), 0, 0.5, "largest gain error in a fifth of the columns, such as 0.02 (0)"},
    {"--zingers", REAL(sample.zingers), 0, 0.1, "fraction of pixels struck, such as 0.001 (0)"},
    {"--seed", WHOLE(sample.seed), 0, 2147483647, "for noise, stripes and zingers (1)"},
    {"--size", WHOLE(truth_size), 1, MAX_SLICE_SIZE, "side of the true slice (the width)"},
    {"--threads", WHOLE(threads), 1, 1024, "threads (every CPU this process may use)"},
};
static const Number TRUTH_ROW = {"--truth", WHOLE(truth_row), 0, MAX_ROWS, NULL};

void options_print_help(void) {
    printf("Usage: recon-sample [options] SCAN\n"
           "       recon-sample [options] --truth ROW FILE\n\n"
           "Writes an analytic scan of balls in a cylinder, and a parameter file for recon beside it.\n"
           "SCAN is a Data Exchange file if its name ends in .h5 or .hdf5, and otherwise a folder of TIFFs.\n\n");
    for (const Number *number = NUMBERS; number < NUMBERS + COUNT_OF(NUMBERS); number++)
        printf("  %s %-*s %s\n", number->name, 16 - (int)strlen(number->name), number->whole ? "N" : "X", number->help);
    printf("  --truth ROW FILE  the true slice of a detector row as float32: a TIFF for *.tif, else raw\n"
           "  --overwrite       replace existing files\n"
           "  --help, --version\n");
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
    bool *flag = strcmp(word, "--overwrite") == 0 ? &options->overwrite
                 : strcmp(word, "--help") == 0    ? &options->help
                 : strcmp(word, "--version") == 0 ? &options->version
                                                  : NULL;
    if (flag) {
        *flag = true;
        return true;
    }
    if (strcmp(word, "--truth") == 0) return parse_truth(next, options, error);
    return *word == '-' ? parse_number(word, next, options, error) : parse_scan(word, options, error);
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
    if (sample->span_deg == 0) return FAIL(error, STATUS_USAGE, "--span must not be 0");
    if (!*options->scan && !options->truth)
        return FAIL(error, STATUS_USAGE, "name the scan to write, such as balls.h5; see recon-sample --help");
    return true;
}

bool options_parse(int argc, char **argv, Options *options, Error *error) {
    *options = (Options){.sample = {.width = 256, .center = NAN, .span_deg = 180, .flats = 8, .darks = 4, .seed = 1}};
    for (char **next = argv + 1; next < argv + argc;)
        if (!parse_word(&next, options, error)) return false;
    return options->help || options->version || complete(options, error);
}

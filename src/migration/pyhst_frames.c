#include "migration/pyhst_frames.h"

#include <dirent.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "migration/locations.h"

enum { MAX_NUMBER = 100000000 };

/* The names of the keys that describe a series of numbered files. */
typedef struct {
    const char *prefix, *postfix, *digits, *digits_vary, *first, *last;
} SeriesKeys;

static const SeriesKeys VIEW_KEYS = {"FILE_PREFIX",          "FILE_POSTFIX",    "LENGTH_OF_NUMERICAL_PART",
                                     "NUMBER_LENGTH_VARIES", "NUM_FIRST_IMAGE", "NUM_LAST_IMAGE"};
static const SeriesKeys FLAT_KEYS = {
    "FF_PREFIX",          "FF_POSTFIX",       "FF_LENGTH_OF_NUMERICAL_PART", "FF_NUMBER_LENGTH_VARIES",
    "FF_NUM_FIRST_IMAGE", "FF_NUM_LAST_IMAGE"};

typedef struct {
    const char *prefix, *postfix;
    int digits; /* 0 if the numbers are not padded */
    int first, last;
} Series;

static Series take_series(Translation *translation, const SeriesKeys *keys) {
    Series series = {.prefix = take_needed(translation, keys->prefix)};
    series.postfix = take_text(translation, keys->postfix, ".edf");
    series.digits = take_integer(translation, keys->digits, 4, 0, 9);
    if (take_switch(translation, keys->digits_vary, false)) series.digits = 0;
    series.first = take_integer(translation, keys->first, 0, 0, MAX_NUMBER);
    take_needed(translation, keys->last);
    series.last = take_integer(translation, keys->last, series.first, series.first, MAX_NUMBER);
    return series;
}

static const char *file_of(Translation *translation, const Series *series, int number) {
    return translation_printf(translation, "%s%0*d%s", series->prefix, series->digits, number, series->postfix);
}

/* Fits every file of the series, also outside its range. A number may outgrow its padding. */
static const char *pattern_of(Translation *translation, const Series *series) {
    const bool outgrown = series->last >= pow(10, series->digits);
    const char *digits = outgrown ? "[0-9]*" : "";
    for (int i = 0; !outgrown && i < series->digits; i++) digits = translation_printf(translation, "%s[0-9]", digits);
    return located(translation, translation_printf(translation, "%s%s%s", series->prefix, digits, series->postfix));
}

/* How many files of the series there are with numbers below `limit`. */
static int files_below(Translation *translation, const Series *series, int limit) {
    const char *pattern = pattern_of(translation, series), *name = last_component(pattern);
    const size_t before_number = strlen(last_component(series->prefix));
    DIR *folder = opendir(translation_printf(translation, "%.*s", (int)(name - pattern), pattern));
    int count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (fnmatch(name, entry->d_name, 0) != 0 || strlen(entry->d_name) < before_number) continue;
        char *rest = NULL;
        count += strtol(entry->d_name + before_number, &rest, 10) < limit && strcmp(rest, series->postfix) == 0;
    }
    if (folder) closedir(folder);
    return count;
}

static bool is_hdf5(const char *path) {
    return value_matches(path, "*.h5|*.hdf|*.hdf5|*.nx|*.nxs");
}

/* recon counts the views that are there, from 0, whatever the numbers in their names. */
static Range carry_view_files(Translation *translation, const Series *series, int interval) {
    const int count = (series->last - series->first) / interval + 1;
    Range views = {.start = series->first, .step = interval};
    const char *path = series->prefix;
    if (take_integer(translation, "MULTIFRAME", 0, 0, 2) || is_hdf5(path)) {
        if (!strchr(last_component(path), '.')) path = translation_printf(translation, "%s%s", path, series->postfix);
        locate_scan(translation, "FILE_PREFIX", path);
        carry(translation, "FILE_PREFIX", "input.path", "%s", located(translation, path));
        if (is_hdf5(path))
            carry(translation, "PROJ_DS_NAME", "input.data", "%s", take_needed(translation, "PROJ_DS_NAME"));
    } else {
        locate_scan(translation, "FILE_PREFIX", file_of(translation, series, series->first));
        carry(translation, "FILE_PREFIX", "input.path", "%s", pattern_of(translation, series));
        if (files_below(translation, series, INT_MAX) > 0) {
            views.start = files_below(translation, series, series->first);
            views.step = max_int(files_below(translation, series, series->first + interval) - views.start, 1);
            if (files_below(translation, series, series->first + 1) == views.start && !has_failed(translation))
                error_set(&translation->error, STATUS_INPUT, "%s is missing, but is the first view of %s",
                          located(translation, file_of(translation, series, series->first)), translation->file.path);
        } else if (series->first > 0 || interval > 1) {
            remark(translation, "NUM_FIRST_IMAGE", NOT_EXACT "input.views assumes a file for every number from 0 on");
        }
    }
    views.stop = (int)min_int64(views.start + (int64_t)(count - 1) * views.step + 1, MAX_NUMBER);
    carry(translation, "NUM_LAST_IMAGE", "input.views", "%d:%d:%d", views.start, views.stop, views.step);
    return views;
}

/* PyHST puts the k-th view that it uses at k steps. recon's step is from one stored view to the next. */
static double carry_angles(Translation *translation, Range views) {
    static const char STEP[] = "ANGLE_BETWEEN_PROJECTIONS";
    const double offset = take_number(translation, "ANGLE_OFFSET", 0);
    if (carry_path(translation, "ANGLES_FILE", "input.angles")) {
        carry(translation, "ANGLES_FILE", "input.angle_unit", "degrees");
        if (offset != 0) remark(translation, "ANGLE_OFFSET", NOT_CARRIED "ANGLES_FILE overrides it");
        return NAN;
    }
    take_needed(translation, STEP);
    const double step = take_number(translation, STEP, 0);
    carry_number(translation, STEP, "input.angle_step_deg", step / views.step);
    if (views.start) carry_number(translation, STEP, "input.angle_start_deg", -views.start * (step / views.step));
    if (offset != 0) carry_number(translation, "ANGLE_OFFSET", "geometry.angle_offset_deg", offset);
    return fabs(step) * divide_up(views.stop - views.start, views.step) * M_PI / 180;
}

/* One file, and in HDF5 one of its data sets. */
static void carry_frame_file(Translation *translation, const char *name, const char *dataset_name, const char *key) {
    const char *path = located(translation, take_needed(translation, name));
    if (!is_hdf5(path)) {
        carry(translation, name, key, "%s", path);
        return;
    }
    const char *dataset = take_needed(translation, dataset_name);
    carry(translation, name, key, "%s:/%s", path, dataset + strspn(dataset, "/"));
}

static bool has(Translation *translation, const char *name) {
    return foreign_file_find(&translation->file, name) != NULL;
}

static bool flats_change(Translation *translation) {
    return take_switch(translation, "FLATFIELD_CHANGING", has(translation, "FF_PREFIX"));
}

static void carry_flats(Translation *translation) {
    const bool changing = flats_change(translation);
    if (!changing || is_hdf5(take_needed(translation, "FF_PREFIX"))) {
        carry_frame_file(translation, changing ? "FF_PREFIX" : "FLATFIELD_FILE", "FF_DS_NAME", "input.flats");
        return;
    }
    const Series series = take_series(translation, &FLAT_KEYS);
    carry(translation, "FF_PREFIX", "input.flats", "%s",
          series.first < series.last ? pattern_of(translation, &series)
                                     : located(translation, file_of(translation, &series, series.first)));
}

/* A switch that the file lacks is on if the file names the frames for it. */
static void carry_references(Translation *translation) {
    const bool flats = take_switch(translation, "CORRECT_FLATFIELD",
                                   has(translation, "FF_PREFIX") || has(translation, "FLATFIELD_FILE"));
    const bool darks = take_switch(translation, "SUBTRACT_BACKGROUND", has(translation, "BACKGROUND_FILE"));
    if (!flats && darks) refuse(translation, "SUBTRACT_BACKGROUND", "recon subtracts darks only together with flats");
    carry_pixel_values(translation, "TAKE_LOGARITHM", flats);
    if (!flats) return;
    carry_flats(translation);
    if (darks)
        carry_frame_file(translation, "BACKGROUND_FILE", "BACKGROUND_DS_NAME", "input.darks");
    else
        carry(translation, "SUBTRACT_BACKGROUND", "input.darks", "none");
}

double carry_pyhst_frames(Translation *translation) {
    const Series series = take_series(translation, &VIEW_KEYS);
    const Range views =
        carry_view_files(translation, &series, take_integer(translation, "FILE_INTERVAL", 1, 1, MAX_FRAMES));
    carry_references(translation);
    return carry_angles(translation, views);
}

void compare_pyhst_flats(Translation *translation) {
    const Scan *scan = translation->scan;
    const int count = scan->frames[FRAMES_FLATS].count;
    if (count < 2 || !flats_change(translation)) return;
    const ForeignKey *interval = foreign_file_find(&translation->file, "FF_FILE_INTERVAL");
    const double step = interval && interval->value ? take_number(translation, interval->name, NAN) : NAN;
    const double span = take_number(translation, FLAT_KEYS.last, NAN) - take_number(translation, FLAT_KEYS.first, 0);
    if (ceil(span / step) + 1 != count)
        remark(translation, "FF_FILE_INTERVAL", NOT_EXACT "recon takes all %d flats that fit input.flats", count);
    if (scan->views_before_flat[0] == scan->views_before_flat[count - 1])
        remark(translation, "FLATFIELD_CHANGING", NOT_EXACT "recon averages these flats, and does not interpolate");
}

#include "volume/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARTIAL_ENDING ".partial"

static const struct {
    const char *name, *stem;
    int digits; /* of the number after the stem; 0 for a single file */
    const char *extension, *companion;
} formats[] = {
    [FORMAT_TIFF] = {"tiff", "slice_", 5, ".tif", NULL},
    [FORMAT_TIFF_STACK] = {"tiff-stack", "volume", 0, ".tif", NULL},
    [FORMAT_HDF5] = {"hdf5", "volume", 0, ".h5", NULL},
    [FORMAT_HDF5_PARTS] = {"hdf5-parts", "volume_part_", 2, ".h5", "volume.h5"},
    [FORMAT_RAW] = {"raw", "volume", 0, ".vol", "volume.vol.info"},
};

const char *format_name(OutputFormat format) {
    return formats[format].name;
}

bool format_from_name(const char *name, OutputFormat *format) {
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0) {
            *format = (OutputFormat)i;
            return true;
        }
    return false;
}

FileName voxel_file_name(OutputFormat format, int number) {
    FileName name;
    const int digits = formats[format].digits;
    /* With a precision of 0, the number 0 prints as nothing. */
    snprintf(name.text, sizeof name.text, "%s%.*d%s", formats[format].stem, digits, digits ? number : 0,
             formats[format].extension);
    return name;
}

const char *companion_name(OutputFormat format) {
    return formats[format].companion;
}

FileName partial_name(const char *name) {
    FileName partial;
    snprintf(partial.text, sizeof partial.text, "%.272s" PARTIAL_ENDING, name);
    return partial;
}

bool name_ends_with(const char *name, const char *ending) {
    const size_t length = strlen(name), ending_length = strlen(ending);
    return length >= ending_length && strcmp(name + length - ending_length, ending) == 0;
}

bool name_is_partial(const char *name) {
    return name_ends_with(name, PARTIAL_ENDING);
}

static bool is_whole_or_partial(const char *name, const char *whole) {
    return whole && (strcmp(name, whole) == 0 || strcmp(name, partial_name(whole).text) == 0);
}

static bool number_is_used(OutputFormat format, const VolumeShape *shape, int number) {
    if (format == FORMAT_HDF5_PARTS) return number < (shape ? min_int(shape->slices, MAX_PARTS) : MAX_PARTS);
    if (format != FORMAT_TIFF || !shape) return true;
    const int rows = number - shape->first_row;
    return rows >= 0 && rows % shape->row_step == 0 && rows / shape->row_step < shape->slices;
}

bool name_is_written(const char *name, OutputFormat format, const VolumeShape *shape) {
    if (is_whole_or_partial(name, PREVIEW_NAME) || is_whole_or_partial(name, companion_name(format))) return true;
    if (format != FORMAT_TIFF && is_whole_or_partial(name, JOURNAL_NAME)) return true;
    const size_t stem_length = strlen(formats[format].stem);
    if (strncmp(name, formats[format].stem, stem_length) != 0) return false;
    const long number = strtol(name + stem_length, NULL, 10);
    return number >= 0 && number < MAX_ROWS && is_whole_or_partial(name, voxel_file_name(format, (int)number).text) &&
           number_is_used(format, shape, (int)number);
}

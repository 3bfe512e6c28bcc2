#include "scan/formats/tiff/description.h"

#include <stdlib.h>
#include <string.h>

#include "scan/formats/tiff/handle.h"

static void note_first_file(void *context, FileExtent extent) {
    FileExtent *first = context;
    if (!first->file) *first = extent;
}

static double number_after(const char *description, const char *key) {
    const char *line = strstr(description, key);
    return line ? strtod(line + strlen(key), NULL) : 0;
}

static void read_tags(TIFF *tiff, Calibration *calibration) {
    const char *text = NULL;
    float pixels_per_unit = 0;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) || strncmp(text, "ImageJ=", 7) != 0) return;
    calibration->range[0] = number_after(text, "\nrange_low=");
    calibration->range[1] = number_after(text, "\nrange_high=");
    calibration->per_cm = strstr(text, "\nvunit=1/cm") != NULL;
    const bool microns = strstr(text, "\nunit=micron") || strstr(text, "\nunit=um") || strstr(text, "\nunit=\\u00B5m");
    if (!microns || !TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &pixels_per_unit)) return;
    calibration->width_um = 1.0 / pixels_per_unit;
    calibration->depth_um = number_after(text, "\nspacing=");
}

void tiff_read_calibration(const ScanBuilder *builder, Calibration *calibration) {
    const Stack *stack = views_of(builder->scan)->stack;
    FileExtent first = {0};
    stack->methods->visit_extents(stack, note_first_file, &first);
    Error ignored;
    TiffHandle handle = {0};
    const int descriptor = input_file_begin_reads(first.file, &ignored);
    const bool opened = descriptor >= 0 && tiff_handle_open(&handle, first.file, descriptor, &ignored);
    if (opened && tiff_handle_turn_page(&handle, 0)) read_tags(handle.tiff, calibration);
    tiff_handle_close(&handle);
    if (!input_file_end_reads(first.file, descriptor, &ignored)) *calibration = (Calibration){0};
}

#include "volume/formats/formats.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

extern const VolumeFormat TIFF_SLICES_FORMAT, TIFF_STACK_FORMAT, HDF5_FORMAT, HDF5_PARTS_FORMAT, RAW_FORMAT,
    ZARR_FORMAT;

static const VolumeFormat *const FORMATS[] = {
    [FORMAT_TIFF] = &TIFF_SLICES_FORMAT, [FORMAT_TIFF_STACK] = &TIFF_STACK_FORMAT,
    [FORMAT_HDF5] = &HDF5_FORMAT,        [FORMAT_HDF5_PARTS] = &HDF5_PARTS_FORMAT,
    [FORMAT_RAW] = &RAW_FORMAT,          [FORMAT_ZARR] = &ZARR_FORMAT,
};

const VolumeFormat *volume_format(OutputFormat format) {
    return FORMATS[format];
}

static VolumeFormat of_sinograms[COUNT_OF(FORMATS)];

static void name_sinogram_files(void) {
    for (int i = 0; i < COUNT_OF(FORMATS); i++) {
        NamePattern *files = &of_sinograms[i].voxel_files;
        of_sinograms[i] = *FORMATS[i];
        of_sinograms[i].content = CONTENT_SINOGRAMS;
        snprintf(files->stem, sizeof files->stem, "%.31s", content_name(CONTENT_SINOGRAMS, files->stem).text);
    }
}

const VolumeFormat *volume_format_holding(const VolumeFormat *format, Content content) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_sinogram_files);
    for (int i = 0; content == CONTENT_SINOGRAMS && i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i] == format) return &of_sinograms[i];
    return format;
}

const VolumeFormat *volume_format_named(const char *name) {
    for (int i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcmp(FORMATS[i]->name, name) == 0) return FORMATS[i];
    return NULL;
}

bool volume_format_writes(const VolumeFormat *format, const VolumeShape *shape, const char *name) {
    return name_is_whole_or_partial(name, PREVIEW_NAME) || strcmp(name, COUNTS_NAME) == 0 ||
           (format->content == CONTENT_SINOGRAMS && name_is_whole_or_partial(name, ANGLES_NAME)) ||
           format->methods->writes(format, shape, name);
}

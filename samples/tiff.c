/* A folder of uncompressed TIFFs: view_00000.tif, flat_00000.tif, dark_00000.tif and so on. */
#include <errno.h>
#include <sys/stat.h>
#include <tiffio.h>
#include <unistd.h>

#include "base/io.h"
#include "sample.h"

static const char *const PREFIXES[FRAME_KINDS] = {"view", "flat", "dark"};

typedef struct {
    const Sample *sample;
    const char *folder;
} Series;

static bool write_image(const char *path, void *pixels, int width, int height, bool is_float, Error *error) {
    const int pixel_bytes = is_float ? 4 : 2;
    const int64_t bytes = (int64_t)width * height * pixel_bytes;
    TIFF *tiff = TIFFOpen(path, bytes > 4000 * MEBIBYTE ? "w8" : "w");
    bool ok = tiff && TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width) &&
              TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height) && TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, height) &&
              TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * pixel_bytes) &&
              TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, is_float ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT) &&
              TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) &&
              TIFFWriteRawStrip(tiff, 0, pixels, bytes) == bytes && TIFFFlush(tiff);
    if (!ok) error_set(error, STATUS_FAILED, "cannot write %s: %s", path, io_failure());
    if (tiff) TIFFClose(tiff);
    return ok;
}

bool write_float_tiff(const char *path, float *values, int size, Error *error) {
    TIFFSetErrorHandler(NULL);
    return write_image(path, values, size, size, true, error);
}

static bool frame_path(const Series *series, FrameKind kind, int index, char path[MAX_PATH_BYTES], Error *error) {
    return path_format(path, error, "%s/%s_%05d.tif", series->folder, PREFIXES[kind], index);
}

static bool store_frame(void *context, FrameKind kind, int index, uint16_t *counts, Error *error) {
    const Series *series = context;
    char path[MAX_PATH_BYTES];
    return frame_path(series, kind, index, path, error) &&
           write_image(path, counts, series->sample->width, series->sample->rows, false, error);
}

/* Frames left by an earlier, longer series would pass for a part of this one. */
static bool remove_later_frames(const Series *series, FrameKind kind, Error *error) {
    for (int index = sample_frames(series->sample, kind);; index++) {
        char path[MAX_PATH_BYTES];
        if (!frame_path(series, kind, index, path, error)) return false;
        if (unlink(path) == 0) continue;
        return errno == ENOENT || FAIL(error, STATUS_FAILED, "cannot remove %s: %s", path, io_failure());
    }
}

bool write_tiff_series(const Sample *sample, const char *folder, Pool *pool, Error *error) {
    TIFFSetErrorHandler(NULL);
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FAIL(error, STATUS_FAILED, "cannot create the folder %s: %s", folder, io_failure());
    Series series = {sample, folder};
    for (FrameKind kind = FRAME_VIEW; kind < FRAME_KINDS; kind++)
        if (!remove_later_frames(&series, kind, error)) return false;
    return detector_record(sample, pool, store_frame, &series, error);
}

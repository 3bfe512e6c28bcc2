/* A libtiff handle that reads with pread() from a borrowed descriptor, maps nothing and prints nothing. */
#pragma once

#include <tiffio.h>

#include "scan/stack/input_file.h"

typedef struct {
    TIFF *tiff;
    const InputFile *file;
    int descriptor;
    uint64_t position;
    bool read_failed;
    bool decoding;   /* warnings then count as faults: JPEG only warns of damaged data */
    char fault[256]; /* the first error, or "" */
} TiffHandle;

/* Reads the header only. The handle must not move until tiff_handle_close(). */
bool tiff_handle_open(TiffHandle *handle, const InputFile *file, int descriptor, Error *error) MUST_CHECK;
void tiff_handle_close(TiffHandle *handle);

/* Goes to the page whose directory is at that offset; with 0, to the first page and then to each next one. */
bool tiff_handle_turn_page(TiffHandle *handle, uint64_t directory);

/* Fails if `ok` is false or libtiff has reported a fault: some it reports, yet returns success. */
bool tiff_handle_check(const TiffHandle *handle, bool ok, int page, Error *error) MUST_CHECK;

/* The tiff and tiff-stack formats: uncompressed, with ImageJ's calibration. The directories are laid out here because
 * libtiff would copy every slice, and cannot take the pages of a stack from several threads or in any order. */
#pragma once

#include "volume/volume.h"

/* The voxels follow the header without gaps, starting on a page of memory. */
enum { TIFF_HEADER_BYTES = 4096 };

typedef struct {
    char bytes[TIFF_HEADER_BYTES];
} TiffHeader;

/* For a file of one slice. An integer slice states its `clipped` voxels, unless that is negative. */
void tiff_slice_header(const Volume *volume, int64_t clipped, TiffHeader *header);

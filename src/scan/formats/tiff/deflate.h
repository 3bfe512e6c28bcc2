/* Deflated strips and tiles. libtiff stops inflating once it has enough bytes, and so never looks at the checksum of
 * a damaged stream that gives too many. */
#pragma once

#include "scan/formats/tiff/pages.h"

/* Takes `stored_bytes` from decoder->data, and leaves there at least `lines` lines as libtiff would deliver them. */
bool tiff_inflate(const TiffPage *page, int64_t stored_bytes, int lines, Decoder *decoder, Error *error) MUST_CHECK;

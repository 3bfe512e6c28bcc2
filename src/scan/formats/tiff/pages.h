/* What each page of a TIFF file holds, and where. */
#pragma once

#include "scan/formats/images/image_file.h"

typedef struct {
    const InputFile *file;
    int number;         /* within the file */
    uint64_t directory; /* its offset: going to a page by number takes quadratic time */
    uint32_t lines, columns;
    int bits, compression;
    NumberType number_type; /* after unpacking, where `bits` is no whole number of bytes */
    bool tiled;
    bool deflated; /* with a predictor that tiff_inflate() can undo */
    int predictor;
    bool swapped, bits_reversed;    /* the order of bytes is not the host's; that of bits is not the usual */
    int block_lines, block_columns; /* of a strip or tile */
    int64_t offset, bytes;          /* from the first stored byte to the last */
    int64_t largest_stored;
    bool plain;             /* uncompressed strips of whole bytes, which are read without libtiff */
    int64_t *strip_offsets; /* of a plain page whose strips do not follow one another */
    bool inverted, turned;  /* MinIsWhite; an orientation other than the usual */
} TiffPage;

/* Checks that every page is grey and wholly there. Thumbnails are left out. An image's details are its TiffPage. */
bool tiff_index_pages(ImageFile *file, bool alone, Error *error) MUST_CHECK;

/* Of `columns` pixels as libtiff delivers them. */
static inline int64_t tiff_line_bytes(const TiffPage *page, int64_t columns) {
    return (columns * page->bits + 7) / 8;
}

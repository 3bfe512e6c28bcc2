#include "scan/formats/tiff/pages.h"

#include <string.h>

#include "base/stop.h"
#include "scan/formats/tiff/handle.h"

enum { MAX_BLOCKS_PER_PAGE = 1 << 22 };

static int short_tag(TIFF *tiff, uint32_t tag, uint16_t absent) {
    uint16_t value = absent;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t absent) {
    uint32_t value = absent;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

static bool read_number_type(TIFF *tiff, TiffPage *page, Error *error) {
    const char *path = page->file->path;
    const int photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) != 1 || photometric > PHOTOMETRIC_MINISBLACK)
        return FAIL(error, STATUS_INPUT,
                    "%s is a colour image (RGB, palette or several channels); save the frames as grey images", path);
    page->inverted = photometric == PHOTOMETRIC_MINISWHITE;
    page->turned = short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT;
    const int bits = page->bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    const int format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const NumberKind kind = format == SAMPLEFORMAT_IEEEFP ? NUMBER_FLOAT
                            : format == SAMPLEFORMAT_INT  ? NUMBER_SIGNED
                                                          : NUMBER_UNSIGNED;
    const bool whole = (bits == 8 && kind != NUMBER_FLOAT) || bits == 16 || bits == 32 || bits == 64;
    const bool packed = kind == NUMBER_UNSIGNED && bits > 0 && bits < 16;
    if (format > SAMPLEFORMAT_VOID || (!whole && !packed))
        return FAIL(error, STATUS_INPUT,
                    "%s has %d-bit samples of format %d, which cannot be read; save the frames as 16-bit integers or "
                    "32-bit floats",
                    path, bits, format);
    page->number_type = (NumberType){.kind = kind, .bytes = whole ? bits / 8 : 2};
    return true;
}

static bool read_shape(TIFF *tiff, TiffPage *page, Error *error) {
    const char *path = page->file->path;
    page->lines = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0);
    page->columns = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0);
    const int64_t lines = page->tiled ? long_tag(tiff, TIFFTAG_TILELENGTH, 0)
                                      : min_int64(long_tag(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page->lines);
    const int64_t columns = page->tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH, 0) : page->columns;
    if (page->lines > MAX_ROWS || page->columns > MAX_COLUMNS || lines > MAX_ROWS || columns > MAX_COLUMNS)
        return FAIL(error, STATUS_INPUT,
                    "%s claims %u x %u pixels in blocks of %lld x %lld, beyond the limit of %d rows x %d columns; if "
                    "the file is not damaged, split it",
                    path, page->lines, page->columns, (long long)lines, (long long)columns, MAX_ROWS, MAX_COLUMNS);
    if (page->lines == 0 || page->columns == 0 || lines == 0 || columns == 0)
        return FAIL(error, STATUS_INPUT, "%s has an empty page %d" DAMAGE_REMEDY, path, page->number);
    if (lines * columns * page->number_type.bytes > UINT32_MAX && !page->plain)
        return FAIL(error, STATUS_INPUT,
                    "%s claims strips or tiles beyond the limit of 4 GiB; save it with smaller ones", path);
    if (long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1) != 1)
        return FAIL(error, STATUS_INPUT, "%s has three-dimensional pages; save one frame per page", path);
    page->block_lines = (int)lines;
    page->block_columns = (int)columns;
    return true;
}

static bool read_storage(TIFF *tiff, TiffPage *page, Error *error) {
    page->compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!TIFFIsCODECConfigured((uint16_t)page->compression))
        return FAIL(error, STATUS_INPUT,
                    "%s uses TIFF compression %d, which this libtiff cannot read; save it with deflate, LZW or none",
                    page->file->path, page->compression);
    page->tiled = TIFFIsTiled(tiff);
    page->swapped = TIFFIsByteSwapped(tiff);
    page->bits_reversed = short_tag(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB;
    page->plain = page->compression == COMPRESSION_NONE && !page->tiled && page->bits % 8 == 0 && !page->bits_reversed;
    page->number_type.swapped = page->plain && page->swapped;
    if (page->compression != COMPRESSION_ADOBE_DEFLATE && page->compression != COMPRESSION_DEFLATE) return true;
    page->predictor = short_tag(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    page->deflated = page->predictor == PREDICTOR_NONE ||
                     (page->predictor == PREDICTOR_HORIZONTAL && page->bits % 8 == 0) ||
                     (page->predictor == PREDICTOR_FLOATINGPOINT && page->number_type.kind == NUMBER_FLOAT);
    return true;
}

static bool keep_strip_offsets(TIFF *tiff, TiffPage *page, uint32_t count, Heap *heap, Error *error) {
    page->strip_offsets = heap_allocate(heap, count, sizeof *page->strip_offsets, error);
    for (uint32_t i = 0; page->strip_offsets && i < count; i++)
        page->strip_offsets[i] = (int64_t)TIFFGetStrileOffset(tiff, i);
    return page->strip_offsets != NULL;
}

static bool locate_blocks(TIFF *tiff, TiffPage *page, Heap *heap, Error *error) {
    const uint32_t count = page->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    if (count == 0 || count > MAX_BLOCKS_PER_PAGE)
        return FAIL(error, STATUS_INPUT, "%s claims %u strips or tiles on a page, but the limit is %d" DAMAGE_REMEDY,
                    page->file->path, count, MAX_BLOCKS_PER_PAGE);
    int64_t start = INT64_MAX, stop = 0;
    bool end_to_end = true;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t offset = TIFFGetStrileOffset(tiff, i), stated = TIFFGetStrileByteCount(tiff, i);
        const int64_t lines = min_int64(page->block_lines, page->lines - (int64_t)i * page->block_lines);
        const uint64_t bytes = page->plain ? (uint64_t)(lines * tiff_line_bytes(page, page->columns)) : stated;
        if (offset > 0 && !input_file_holds(page->file, offset, bytes, error)) return false;
        if (offset == 0 || stated == 0 || stated < bytes)
            return FAIL(error, STATUS_INPUT, "%s: %s %u of page %d was never written, or only in part" DAMAGE_REMEDY,
                        page->file->path, page->tiled ? "tile" : "strip", i, page->number);
        end_to_end = end_to_end && (i == 0 || (int64_t)offset == stop);
        start = min_int64(start, (int64_t)offset);
        stop = max_int64(stop, (int64_t)(offset + bytes));
        page->largest_stored = max_int64(page->largest_stored, (int64_t)bytes);
    }
    page->offset = start;
    page->bytes = stop - start;
    return !page->plain || end_to_end || keep_strip_offsets(tiff, page, count, heap, error);
}

static int64_t decoding_bytes(const TiffPage *page) {
    const int64_t decoded = (int64_t)page->block_lines * page->block_columns * page->number_type.bytes;
    return 2 * max_int64(decoder_capacity(decoded), page->largest_stored) + (page->bits % 8 ? decoded : 0);
}

static bool add_page(ImageFile *file, TIFF *tiff, int number, Error *error) {
    TiffPage *page = heap_allocate(&file->heap, 1, sizeof *page, error);
    if (!page) return false;
    *page = (TiffPage){.file = &file->file, .number = number, .directory = TIFFCurrentDirOffset(tiff)};
    if (!read_number_type(tiff, page, error) || !read_storage(tiff, page, error) || !read_shape(tiff, page, error) ||
        !locate_blocks(tiff, page, &file->heap, error))
        return false;
    const Image image = {.number = number,
                         .lines = (int)page->lines,
                         .columns = (int)page->columns,
                         .number_type = page->number_type,
                         .bits = page->bits,
                         .offset = page->offset,
                         .bytes = page->bytes,
                         .decoding_bytes = page->plain ? 0 : decoding_bytes(page),
                         .block_lines = page->block_lines,
                         .strip_offsets = page->strip_offsets,
                         .details = page};
    return image_file_add(file, &image, 1, error);
}

/* The number of frames in the description by ImageJ (images=N) or tifffile ("shape": [N, rows, columns]), or 0. */
static long long described_frames(TIFF *tiff, const TiffPage *page) {
    static const char images[] = "\nimages=", shape[] = "{\"shape\": [";
    const char *text = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) || !text) return 0;
    const char *count = strstr(text, images);
    if (strncmp(text, "ImageJ=", 7) == 0 && count) return strtoll(count + strlen(images), NULL, 10);
    if (strncmp(text, shape, strlen(shape)) != 0) return 0;
    char *rest = NULL, page_shape[32];
    const long long frames = strtoll(text + strlen(shape), &rest, 10);
    snprintf(page_shape, sizeof page_shape, ", %u, %u]", page->lines, page->columns);
    return strncmp(rest, page_shape, strlen(page_shape)) == 0 ? frames : 0;
}

/* A large stack may have a single directory, with its frames end to end. */
static bool add_described_frames(ImageFile *file, long long frames, bool alone, Error *error) {
    if (frames <= file->image_count) return true;
    const TiffPage first = *(const TiffPage *)file->images[0].details;
    /* A frame that was cut out of a stack can keep the stack's description. */
    if (!alone && file->image_count == 1 && (!first.plain || first.offset + 2 * first.bytes > file->file.size))
        return true;
    if (frames > MAX_FRAMES)
        return FAIL(error, STATUS_INPUT,
                    "%s claims %lld frames, beyond the limit of %d; if it is not damaged, split it", file->file.path,
                    frames, MAX_FRAMES);
    if (file->image_count > 1 || !first.plain || first.strip_offsets)
        return FAIL(error, STATUS_INPUT, "%s states %lld frames but has %d pages" DAMAGE_REMEDY, file->file.path,
                    frames, file->image_count);
    if (!input_file_holds(&file->file, (uint64_t)first.offset, (uint64_t)(frames * first.bytes), error)) return false;
    Image second = file->images[0];
    second.number = 1;
    second.offset += first.bytes;
    return image_file_add(file, &second, (int)frames - 1, error);
}

static bool add_pages(ImageFile *file, TiffHandle *handle, bool alone, Error *error) {
    TIFF *tiff = handle->tiff;
    long long described = 0;
    for (int number = 0; number == 0 || !TIFFLastDirectory(tiff); number++) {
        if (!keep_running(error) || !tiff_handle_check(handle, tiff_handle_turn_page(handle, 0), number, error))
            return false;
        if (long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) continue;
        if (!add_page(file, tiff, number, error)) return false;
        if (file->image_count == 1) described = described_frames(tiff, file->images[0].details);
    }
    if (file->image_count == 0)
        return FAIL(error, STATUS_INPUT, "%s holds only thumbnails; name another file", file->file.path);
    return add_described_frames(file, described, alone, error);
}

bool tiff_index_pages(ImageFile *file, bool alone, Error *error) {
    TiffHandle handle = {0};
    const bool ok =
        tiff_handle_open(&handle, &file->file, file->file.descriptor, error) && add_pages(file, &handle, alone, error);
    tiff_handle_close(&handle);
    return ok;
}

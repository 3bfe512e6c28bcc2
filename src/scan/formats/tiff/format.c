/* TIFF as an image format. Uncompressed strips of whole bytes are plain lines; the rest is decoded here. */
#include <string.h>

#include "base/log.h"
#include "scan/formats/tiff/deflate.h"
#include "scan/formats/tiff/handle.h"
#include "scan/formats/tiff/pages.h"

static bool has_signature(const char start[SIGNATURE_BYTES]) {
    static const char magic[][4] = {{'I', 'I', 42, 0}, {'M', 'M', 0, 42}, {'I', 'I', 43, 0}, {'M', 'M', 0, 43}};
    for (int i = 0; i < COUNT_OF(magic); i++)
        if (memcmp(start, magic[i], sizeof magic[i]) == 0) return true;
    return false;
}

/* Samples of 1 to 15 bits: the most significant bit first, each line starting on a byte. */
static void unpack_bits(const TiffPage *page, const uint8_t *packed, int lines, uint16_t *samples) {
    for (int line = 0; line < lines; line++) {
        uint32_t window = 0;
        for (int column = 0, held = 0; column < page->block_columns; column++) {
            for (; held < page->bits; held += 8) window = window << 8 | *packed++;
            held -= page->bits;
            *samples++ = (uint16_t)(window >> held & ((1U << page->bits) - 1));
        }
    }
}

/* Takes `stored_bytes` from decoder->data, and leaves `lines` lines in decoder->spare. */
static bool decode_by_libtiff(const TiffPage *page, TiffHandle *handle, uint32_t index, int64_t stored_bytes, int lines,
                              Decoder *decoder, Error *error) {
    const int64_t decoded = lines * tiff_line_bytes(page, page->block_columns);
    if (!buffer_reserve(&decoder->spare, decoded, error)) return false;
    handle->decoding = true;
    const bool ok =
        TIFFReadFromUserBuffer(handle->tiff, index, decoder->data.bytes, stored_bytes, decoder->spare.bytes, decoded);
    return tiff_handle_check(handle, ok, page->number, error);
}

/* Decodes the strip or tile at the block's corner. */
static bool load_block(const TiffPage *page, TiffHandle *handle, DecodedBlock *block, Decoder *decoder, Error *error) {
    const int across = divide_up((int)page->columns, page->block_columns);
    const uint32_t index =
        (uint32_t)(block->first_line / page->block_lines * across + block->first_column / page->block_columns);
    const int lines =
        page->tiled ? page->block_lines : min_int(page->block_lines, (int)page->lines - block->first_line);
    const int64_t stored_bytes = (int64_t)TIFFGetStrileByteCount(handle->tiff, index),
                  offset = (int64_t)TIFFGetStrileOffset(handle->tiff, index);
    const int64_t decoded = lines * tiff_line_bytes(page, page->block_columns);
    if (!tiff_handle_check(handle, stored_bytes > 0 && stored_bytes <= page->largest_stored, page->number, error) ||
        !buffer_reserve(&decoder->data, max_int64(decoder_capacity(decoded), page->largest_stored), error) ||
        !input_file_read(page->file, handle->descriptor, decoder->data.bytes, stored_bytes, offset, error))
        return false;
    if (page->deflated ? !tiff_inflate(page, stored_bytes, lines, decoder, error)
                       : !decode_by_libtiff(page, handle, index, stored_bytes, lines, decoder, error))
        return false;
    block->numbers = page->deflated ? decoder->data.bytes : decoder->spare.bytes;
    if (page->bits % 8 == 0) return true;
    if (!buffer_reserve(&decoder->block, 2 * (int64_t)lines * page->block_columns, error)) return false;
    unpack_bits(page, block->numbers, lines, (uint16_t *)decoder->block.bytes);
    block->numbers = decoder->block.bytes;
    return true;
}

static bool decode_page(const Image *image, int descriptor, const StackRead *read, Decoder *decoder, Error *error) {
    const TiffPage *page = image->details;
    TiffHandle handle;
    bool ok = tiff_handle_open(&handle, page->file, descriptor, error) &&
              tiff_handle_check(&handle, tiff_handle_turn_page(&handle, page->directory), page->number, error);
    StackRead part = *read;
    DecodedBlock block = {.number_type = page->number_type,
                          .first_plane = read->planes.picks[0].index,
                          .lines = page->block_lines,
                          .columns = page->block_columns};
    for (int l = 0; ok && l < read->lines.count; l += part.lines.count) {
        part.lines = picks_in_block(&read->lines, l, block.lines);
        block.first_line = part.lines.picks[0].index / block.lines * block.lines;
        block.first_column = part.first_column / block.columns * block.columns;
        for (; ok && block.first_column < part.first_column + part.columns; block.first_column += block.columns) {
            ok = load_block(page, &handle, &block, decoder, error);
            if (ok) block_deliver(&block, &part);
        }
    }
    tiff_handle_close(&handle);
    return ok;
}

static void warn_of_display_tags(const ImageFile *files, int file_count) {
    const TiffPage *inverted = NULL, *turned = NULL;
    for (int i = 0; i < file_count; i++)
        for (int p = 0; p < files[i].image_count; p++) {
            const TiffPage *page = files[i].images[p].details;
            if (page->inverted && !inverted) inverted = page;
            if (page->turned && !turned) turned = page;
        }
    if (inverted)
        log_warning("%s is marked MinIsWhite; its values are used as stored, not inverted", inverted->file->path);
    if (turned)
        log_warning("%s has an Orientation tag; its pixels are used as stored, not turned or mirrored",
                    turned->file->path);
}

static void describe(Stack *stack, const ImageFile *files, int file_count) {
    const TiffPage *first = files->images->details;
    const TIFFCodec *codec = TIFFFindCODEC((uint16_t)first->compression);
    if (!first->plain)
        stack_describe(stack, ", %s of %d x %d", first->tiled ? "tiles" : "strips", first->block_lines,
                       first->block_columns);
    if (codec && first->compression != COMPRESSION_NONE) stack_describe(stack, ", %s", codec->name);
    warn_of_display_tags(files, file_count);
}

const ImageFormat TIFF_IMAGE_FORMAT = {.name = "TIFF",
                                       .extensions = (const char *const[]){".tif", ".tiff", NULL},
                                       .has_signature = has_signature,
                                       .index = tiff_index_pages,
                                       .decode = decode_page,
                                       .describe = describe};

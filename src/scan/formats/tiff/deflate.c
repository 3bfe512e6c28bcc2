#include "scan/formats/tiff/deflate.h"

#include <string.h>
#include <tiffio.h>

#define ADD_UP(Word, words, count)                                                                                     \
    for (int64_t i = 1; i < (count); i++) ((Word *)(words))[i] += ((Word *)(words))[i - 1]

/* The horizontal predictor stores each number less the one before it. */
static void add_up(void *line, int64_t count, int bytes) {
    if (bytes == 1) ADD_UP(uint8_t, line, count);
    if (bytes == 2) ADD_UP(uint16_t, line, count);
    if (bytes == 4) ADD_UP(uint32_t, line, count);
    if (bytes == 8) ADD_UP(uint64_t, line, count);
}

static void swap_bytes(void *line, int64_t count, int bytes) {
    if (bytes == 2) TIFFSwabArrayOfShort(line, count);
    if (bytes == 4) TIFFSwabArrayOfLong(line, count);
    if (bytes == 8) TIFFSwabArrayOfLong8(line, count);
}

/* The floating-point predictor stores the highest byte of every number of a line, then the next, and so on, each
 * byte less the one before it. */
static void undo_float_predictor(uint8_t *line, int64_t count, int bytes, uint8_t *scratch) {
    add_up(memcpy(scratch, line, (size_t)(count * bytes)), count * bytes, 1);
    for (int b = 0; b < bytes; b++) {
        const int place = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? b : bytes - 1 - b;
        for (int64_t i = 0; i < count; i++) line[i * bytes + place] = scratch[b * count + i];
    }
}

bool tiff_inflate(const TiffPage *page, int64_t stored_bytes, int lines, Decoder *decoder, Error *error) {
    const int64_t count = page->block_columns, line_bytes = tiff_line_bytes(page, count);
    const int64_t capacity = max_int64(decoder_capacity(page->block_lines * line_bytes), page->largest_stored);
    int64_t produced = stored_bytes;
    if (page->bits_reversed) TIFFReverseBits(decoder->data.bytes, stored_bytes);
    const bool inflated = decoder_undo(decoder, &(Codec){.id = CODEC_DEFLATE}, capacity, &produced, error);
    if (!inflated && error->status != STATUS_INPUT) return false;
    if (!inflated || produced < lines * line_bytes)
        return FAIL(
            error, STATUS_INPUT,
            "%s is damaged at page %d: its deflate data do not decode, or their checksum is wrong" DAMAGE_REMEDY,
            page->file->path, page->number);
    const int bytes = page->number_type.bytes;
    for (int l = 0; l < lines && page->bits % 8 == 0; l++) {
        uint8_t *line = decoder->data.bytes + l * line_bytes;
        if (page->predictor == PREDICTOR_FLOATINGPOINT)
            undo_float_predictor(line, count, bytes, decoder->spare.bytes);
        else if (page->swapped)
            swap_bytes(line, count, bytes);
        if (page->predictor == PREDICTOR_HORIZONTAL) add_up(line, count, bytes);
    }
    return true;
}

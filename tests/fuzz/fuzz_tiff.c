/* TIFF pages: their index, plain reads, strips, tiles and packed bits. The input changes bytes of a small file that
 * libtiff writes, since random bytes seldom get past the header. */
#include <tiffio.h>

#include "scan/formats/images/image_stack.h"
#include "scan/stack/read_plan.h"
#include "text_input.h"

enum { HEADER_BYTES = 3, MOST_BYTES = 1 << 16, LARGEST_SCRATCH = 8 << 20 };

static size_t write_sound_file(const uint8_t *header, uint8_t bytes[MOST_BYTES]) {
    static const int depths[] = {1, 8, 12, 16, 32},
                     compressions[] = {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_PACKBITS};
    const int file = memfd_create("sound", 0);
    TIFF *tiff = TIFFFdOpen(file, "sound", header[0] & 1 ? "wb" : "wl8");
    for (int page = 0; page < (header[0] & 2 ? 2 : 1); page++) {
        uint8_t zeros[16 * 16 * 4] = {0};
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 5);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 4);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, depths[header[1] % COUNT_OF(depths)]);
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, compressions[header[2] % COUNT_OF(compressions)]);
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, header[0] & 4 ? "ImageJ=1\nimages=01" : "{\"shape\": [1, 4, 5]}");
        if (header[0] & 8) {
            TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
            TIFFSetField(tiff, TIFFTAG_TILELENGTH, 16);
            TIFFWriteTile(tiff, zeros, 0, 0, 0, 0);
        } else {
            TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 3);
            for (uint32_t line = 0; line < 4; line++) TIFFWriteScanline(tiff, zeros, line, 0);
        }
        TIFFWriteDirectory(tiff);
    }
    const ssize_t count = pread(file, bytes, MOST_BYTES, 0);
    require(count > 0, "the sound file is written");
    TIFFClose(tiff);
    return (size_t)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t bytes[MOST_BYTES];
    static Pool *pool;
    if (size < HEADER_BYTES) return 0;
    const size_t count = write_sound_file(data, bytes);
    for (size_t i = HEADER_BYTES; i + 3 <= size; i += 3) bytes[(data[i] + 256U * data[i + 1]) % count] = data[i + 2];
    Error error;
    if (!pool) pool = pool_create(1, &error);
    char path[32];
    snprintf(path, sizeof path, "%s", as_file(bytes, count));
    Stack *stack = image_stack_open(path, &(FileList){.paths = (char *[]){path}, .count = 1}, pool, &error);
    bool ok = stack != NULL, blank = false;
    DecoderCache decoders = {.lock = PTHREAD_MUTEX_INITIALIZER};
    for (int plane = 0; ok && plane < stack->planes && stack->scratch_bytes < LARGEST_SCRATCH; plane++)
        ok = stack_plane_is_blank(stack, plane, &decoders, &blank, &error);
    if (!ok) require_message(&error, STATUS_INPUT);
    decoder_cache_release(&decoders);
    stack_destroy(stack);
    return 0;
}

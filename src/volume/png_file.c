#include "volume/png_file.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/text.h"

enum { COLOURS = 3 };

static void write_rows(png_structp png, const PngFile *file, uint8_t (*coloured)[COLOURS]) {
    const Picture *picture = file->picture;
    for (int64_t y = 0, start = 0; y < picture->height; y++, start += picture->width) {
        for (int x = 0; file->overlaid && x < picture->width; x++) {
            coloured[x][0] = coloured[x][2] = picture->pixels[start + x];
            coloured[x][1] = file->overlaid->pixels[start + x];
        }
        png_write_row(png, file->overlaid ? (const uint8_t *)coloured : picture->pixels + start);
    }
}

/* Noise has no repeats worth a search, so only runs are coded. */
static bool write_file(png_structp png, png_infop info, const PngFile *file, uint8_t (*coloured)[COLOURS]) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_set_compression_level(png, file->compressed ? Z_BEST_SPEED : Z_NO_COMPRESSION);
    png_set_compression_strategy(png, Z_RLE);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_IHDR(png, info, (png_uint_32)file->picture->width, (png_uint_32)file->picture->height, CHAR_BIT,
                 file->overlaid ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    write_rows(png, file, coloured);
    png_write_end(png, info);
    return true;
}

bool png_file_print(FILE *stream, const PngFile *file) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    void *coloured = calloc((size_t)file->picture->width, COLOURS);
    png_init_io(png, stream);
    const bool ok = info && coloured && write_file(png, info, file, coloured) && fflush(stream) == 0;
    png_destroy_write_struct(&png, &info);
    free(coloured);
    return ok;
}

bool png_file_save(const PngFile *file, const Folder *folder, const char *name, Error *error) {
    TextBuilder encoded;
    if (!text_begin(&encoded, error)) return false;
    const bool ok = (png_file_print(encoded.stream, file) ||
                     FAIL(error, STATUS_FAILED, "cannot encode %s/%s; free some memory, and run the command again",
                          folder->path, name)) &&
                    folder_put(folder, name, (Bytes){encoded.text, (int64_t)encoded.length}, error);
    text_discard(&encoded);
    return ok;
}

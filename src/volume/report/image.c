#include "volume/report/image.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

#include "base/text.h"
#include "volume/report/html.h"

enum { LONGEST_SIDE = 512, COLOURS = 3, PADDING = 64 };

/* RFC 4648: three bytes become four digits, and `=` stands for the missing ones at the end. */
static void print_base64(FILE *page, const uint8_t *bytes, size_t count) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    char text[4096];
    for (size_t i = 0; i < count;) {
        size_t length = 0;
        for (; i < count && length < sizeof text; i += 3) {
            const size_t left = count - i;
            const int group = bytes[i] << 16 | (left > 1 ? bytes[i + 1] << 8 : 0) | (left > 2 ? bytes[i + 2] : 0);
            for (size_t digit = 0; digit < 4; digit++)
                text[length++] = digits[digit <= left ? group >> (18 - 6 * digit) & 63 : PADDING];
        }
        fwrite(text, 1, length, page);
    }
}

static void write_rows(png_structp png, const Picture *first, const Picture *overlaid) {
    uint8_t coloured[LONGEST_SIDE][COLOURS];
    for (int64_t y = 0, start = 0; y < first->height; y++, start += first->width) {
        for (int x = 0; overlaid && x < first->width; x++) {
            coloured[x][0] = coloured[x][2] = first->pixels[start + x];
            coloured[x][1] = overlaid->pixels[start + x];
        }
        png_write_row(png, overlaid ? (const uint8_t *)coloured : first->pixels + start);
    }
}

/* Not compressed: noisy pictures shrink little, and deflating them would take longer than all the rest of the page. */
static bool write_png(png_structp png, png_infop info, const Picture *first, const Picture *overlaid, FILE *stream) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_init_io(png, stream);
    png_set_compression_level(png, 0);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_IHDR(png, info, (png_uint_32)first->width, (png_uint_32)first->height, 8,
                 overlaid ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    write_rows(png, first, overlaid);
    png_write_end(png, info);
    return true;
}

static bool print_png(FILE *page, const Picture *first, const Picture *overlaid, Error *error) {
    TextBuilder file;
    if (!text_begin(&file, error)) return false;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    const bool ok = info && write_png(png, info, first, overlaid, file.stream) && fflush(file.stream) == 0;
    if (ok) print_base64(page, (const uint8_t *)file.text, file.length);
    png_destroy_write_struct(&png, &info);
    text_discard(&file);
    return ok || FAIL(error, STATUS_FAILED, "not enough memory for a picture of the report; lower run.host_memory");
}

static bool draw(const Image *image, const Thumbnail *samples, Picture *picture, Error *error) {
    const int tallest = (int)ceil(LONGEST_SIDE / fmax(image->aspect, 1));
    const Panel box = {.width = min_int(samples->width, LONGEST_SIDE), .height = min_int(samples->height, tallest)};
    if (!picture_create(picture, box.width, box.height, error)) return false;
    picture_draw(picture, box, samples, image->contrast);
    return true;
}

bool image_print(FILE *page, const Image *image, Error *error) {
    Picture first = {0}, overlaid = {0};
    fprintf(page, "<img style=\"--aspect: %.4f\" alt=\"", image->aspect);
    html_text(page, image->description);
    fputs("\" src=\"data:image/png;base64,", page);
    const bool ok = draw(image, image->samples, &first, error) &&
                    (!image->overlaid || draw(image, image->overlaid, &overlaid, error)) &&
                    print_png(page, &first, image->overlaid ? &overlaid : NULL, error);
    fputs("\">\n", page);
    free(first.pixels);
    free(overlaid.pixels);
    return ok;
}

#include "volume/report/image.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "volume/png_file.h"
#include "volume/report/html.h"

enum { LONGEST_SIDE = 512, PADDING = 64 };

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

/* Not compressed: noisy pictures shrink little, and deflating them would take longer than all the rest of the page. */
static bool print_png(FILE *page, const Picture *first, const Picture *overlaid, Error *error) {
    TextBuilder file;
    if (!text_begin(&file, error)) return false;
    const bool ok = png_file_print(file.stream, &(PngFile){.picture = first, .overlaid = overlaid});
    if (ok) print_base64(page, (const uint8_t *)file.text, file.length);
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

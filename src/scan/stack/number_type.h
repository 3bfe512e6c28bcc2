/* Numbers as files store them, and their conversion to pixels. */
#pragma once

#include "base/pixels.h"

typedef enum { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_FLOAT } NumberKind;

typedef struct {
    NumberKind kind;
    int bytes;    /* 1, 2, 4 or 8; floats are IEEE, from 2 */
    bool swapped; /* not in the host's byte order */
    bool biased;  /* an integer whose highest bit is inverted */
} NumberType;

PixelType number_type_to_pixel(NumberType number);
NumberType number_type_of_pixel(PixelType type);
const char *number_type_name(NumberType number);

/* Sets the kind and the size from the name of a pixel type, such as "uint16". False for any other name. */
bool number_type_named(const char *name, NumberType *number);

/* Whether the stored bytes are pixels of that type already, byte order and bias aside. */
bool number_type_is_pixel(NumberType number, PixelType type);

/* `type` is number_type_to_pixel() or a wider one. `from` needs no alignment, and may equal `to` where
 * number_type_is_pixel(). */
void convert_to_pixels(NumberType number, const void *from, int64_t count, PixelType type, void *to);

/* Of at least one pixel. Here NaN equals NaN. */
bool pixels_all_equal(const uint8_t *pixels, int64_t count, PixelType type, float value);

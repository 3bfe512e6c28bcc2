/* Samples as an <img> that holds its PNG. */
#pragma once

#include <stdio.h>

#include "volume/picture.h"

typedef struct {
    const char *description;
    const Thumbnail *samples;
    const Thumbnail *overlaid; /* NULL for a grey image. Else it is green and `samples` magenta: grey where equal */
    Contrast contrast;
    double aspect; /* width over height on the page */
} Image;

/* The PNG has at most 512 x 512 pixels, however many the samples. */
bool image_print(FILE *page, const Image *image, Error *error) MUST_CHECK;

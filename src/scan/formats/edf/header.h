/* The text between the braces of an EDF header: `key = value ;` items, with keys in any case. */
#pragma once

#include "scan/formats/images/image_file.h"

/* As the headers name the motors that may turn the sample. */
#define EDF_MOTORS                                                                                                     \
    { "srot", "somega" }

typedef struct {
    int64_t columns, lines, frames;
    NumberType number_type;
    int64_t stored_bytes;               /* from the end of this header to the next one, or 0 if not stated */
    double angles_deg[ROTATION_MOTORS]; /* NAN if not stated */
} EdfHeader;

/* Cuts up `text`. The caller checks the shape against the limits, and puts the file's name before a fault. */
bool edf_header_parse(char *text, EdfHeader *header, Error *error) MUST_CHECK;

/* Pictures as PNG files. */
#pragma once

#include <stdio.h>

#include "volume/folder.h"
#include "volume/picture.h"

typedef struct {
    const Picture *picture;
    const Picture *overlaid; /* of the same size, or NULL. It is green, and `picture` is then magenta */
    bool compressed;
} PngFile;

/* Writes and flushes it. For a stream in memory, only a lack of memory makes that fail. */
bool png_file_print(FILE *stream, const PngFile *file) MUST_CHECK;

bool png_file_save(const PngFile *file, const Folder *folder, const char *name, Error *error) MUST_CHECK;

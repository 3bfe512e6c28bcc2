/* A file of one or more images, and what a format of such files provides. image_file.c lists the formats. Folders,
 * patterns, order, gaps and reads are the same for all of them. */
#pragma once

#include "scan/stack/gzip.h"
#include "scan/stack/stack.h"

enum { SIGNATURE_BYTES = 16, ROTATION_MOTORS = 2 };

typedef struct ImageFile ImageFile;

typedef struct {
    const ImageFile *file;
    int number; /* within the file, for messages */
    int lines, columns;
    NumberType number_type;
    int bits;              /* of a stored sample */
    int64_t offset, bytes; /* from the first stored byte to the last; in a gzip file, of its content */
    /* 0 for plain lines, which follow one another from `offset`, or from each of any `strip_offsets`. Otherwise the
     * format decodes them, with this much memory. */
    int64_t decoding_bytes;
    int block_lines; /* of a strip, or of what can only be decoded whole */
    const int64_t *strip_offsets;
    const double *angles_deg; /* NULL, or for each of the format's `motors` its position or NAN */
    const char *bottom_up;    /* what in the file states that the first line is the lowest, or NULL */
    const void *details;      /* the format's own */
} Image;

typedef struct {
    const char *name;
    const char *const *extensions; /* ends with NULL */
    const char *dark_word;         /* marks the names of darks in this format alone; may be NULL */
    const char *motors[ROTATION_MOTORS];
    bool (*has_signature)(const char start[SIGNATURE_BYTES]);
    /* Adds the file's images, having checked that each is wholly there. `alone`: it is not one of a series. */
    bool (*index)(ImageFile *file, bool alone, Error *error);
    /* Delivers the lines of an image that is not plain, which is the one plane of `read`. On any thread. */
    bool (*decode)(const Image *image, int descriptor, const StackRead *read, Decoder *decoder, Error *error);
    /* Adds to the stack's description, and warns of what is not applied. May be NULL. */
    void (*describe)(Stack *stack, const ImageFile *files, int file_count);
} ImageFormat;

struct ImageFile {
    InputFile file;
    const ImageFormat *format;
    GzipIndex gzip; /* where the format has found that gzip wraps the file */
    Image *images;
    int image_count, image_capacity;
    Heap heap; /* of all that the images point to */
};

/* In order of precedence; NULL past the last. */
const ImageFormat *image_format_at(int index);

/* NULL unless the path ends in an extension of a format, in any case. */
const ImageFormat *image_format_of_name(const char *path);

/* The length of the path without such an extension. */
size_t image_stem_length(const char *path);

/* A regular file that neither its name nor its first bytes mark as images. */
bool is_other_than_images(const char *path);

/* Of a zeroed file. image_file_release() follows, also after a failure. Only a file that is `alone` keeps its
 * descriptor. */
bool image_file_open(ImageFile *file, const char *path, bool alone, Error *error) MUST_CHECK;
void image_file_release(ImageFile *file);

/* 0 for a file that cannot be read. */
int count_images(const char *path);

/* For the formats: refuses a claimed shape that is empty or beyond the limits. */
bool image_file_check_shape(const ImageFile *file, int64_t frames, int64_t lines, int64_t columns,
                            Error *error) MUST_CHECK;

/* For the formats: adds `count` images like `first`, which follow one another in the file. */
bool image_file_add(ImageFile *file, const Image *first, int count, Error *error) MUST_CHECK;

/* Lines that lie whole and uncompressed in a file, read with one call for each stretch of adjacent lines. They go
 * through a scratch buffer if they must be converted, lie apart in the destination, or belong to a large read. */
#pragma once

#include "scan/stack/gzip.h"
#include "scan/stack/stack.h"

enum { PLAIN_SCRATCH_BYTES = 512 << 10 }; /* holds the longest line */

typedef struct {
    const Stack *stack;
    const InputFile *file;
    int descriptor;
    GzipReader *gzip; /* NULL unless the lines lie in the content of a gzip file */
    NumberType number_type;
    int64_t (*line_offset)(const Stack *stack, int plane, int line);
} PlainLines;

/* The selected lines of one plane. */
bool plain_read_plane(const PlainLines *source, const StackRead *read, Pick plane, Decoder *decoder,
                      Error *error) MUST_CHECK;

/* A stack whose planes lie end to end from `offset`; with a negative offset, one that was never written. */
Stack *plain_stack_open(const char *name, const char *path, int64_t offset, const uint64_t shape[3],
                        NumberType number_type, bool hold_file, Error *error) MUST_CHECK;

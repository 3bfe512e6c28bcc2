/* A nameless file beside the output, for voxels or rows that do not fit the memory. */
#pragma once

#include "base/sizes.h"

typedef struct {
    int file; /* -1 until it is open */
    char folder[MAX_PATH_BYTES];
} Scratch;

/* In the output folder or, before that exists, the nearest folder above it. Call scratch_close() either way. */
bool scratch_open(Scratch *scratch, const char output_path[MAX_PATH_BYTES], Error *error) MUST_CHECK;
void scratch_close(Scratch *scratch);

/* From any thread. */
bool scratch_write(const Scratch *scratch, const void *voxels, int64_t bytes, int64_t offset, Error *error) MUST_CHECK;
bool scratch_read(const Scratch *scratch, void *voxels, int64_t bytes, int64_t offset, Error *error) MUST_CHECK;
void scratch_discard(const Scratch *scratch, int64_t bytes, int64_t offset);

/* A file of the input. Most hold no descriptor between reads, so that the open-file limit does not bound a scan. */
#pragma once

#include <time.h>

#include "base/sizes.h"

/* The end of every message about a damaged file. */
#define DAMAGE_REMEDY "; copy the file again from its source"

typedef struct {
    char *path;
    int64_t size;
    struct timespec modified;
    bool held;
    int descriptor; /* while held */
} InputFile;

bool is_regular_file(const char *path);

/* Opens a regular file read-only, and holds it. input_file_close() follows, also after a failure. */
bool input_file_open(InputFile *file, const char *path, Error *error) MUST_CHECK;
void input_file_drop_descriptor(InputFile *file);
void input_file_close(InputFile *file);

/* These enclose one thread's reads. The first gives a descriptor, or -1. The second follows in any case, and fails if
 * the file has changed since input_file_open(), which then is the cause of any failure in between. */
int input_file_begin_reads(const InputFile *file, Error *error) MUST_CHECK;
bool input_file_end_reads(const InputFile *file, int descriptor, Error *error) MUST_CHECK;

/* A file that has only been moved or removed counts as unchanged. */
bool input_file_check_unchanged(const InputFile *file, Error *error) MUST_CHECK;

bool input_file_read(const InputFile *file, int descriptor, void *buffer, int64_t bytes, int64_t offset,
                     Error *error) MUST_CHECK;

/* Fails, calling the file truncated, unless it has those bytes. */
bool input_file_holds(const InputFile *file, uint64_t offset, uint64_t bytes, Error *error) MUST_CHECK;

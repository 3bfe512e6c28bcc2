/* A file of the input. It holds no descriptor unless asked to, so a scan may have more files than the process may open.
 */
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

/* Opens a regular file read-only, and holds it. input_file_close() follows, also after a failure. */
bool input_file_open(InputFile *file, const char *path, Error *error) MUST_CHECK;
void input_file_let_go(InputFile *file);
void input_file_close(InputFile *file);

/* A descriptor for one thread's reads, to be handed back; negative if the file has gone or changed. */
int input_file_borrow(const InputFile *file, Error *error) MUST_CHECK;
void input_file_hand_back(const InputFile *file, int descriptor);

bool input_file_read(const InputFile *file, int descriptor, void *buffer, int64_t bytes, int64_t offset,
                     Error *error) MUST_CHECK;

/* Fails, calling the file truncated, unless it has those bytes. */
bool input_file_holds(const InputFile *file, uint64_t offset, uint64_t bytes, Error *error) MUST_CHECK;

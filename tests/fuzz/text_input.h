/* For the fuzzers of text: the input as a file, and checks that stop the run. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "broken: %s\n", what);
    abort();
}

static inline void require_message(const Error *error, Status status) {
    require(error->status == status && error->message[0], "a refusal has its status and a message");
}

/* The name of a file in memory that holds these bytes until the next call. */
static inline const char *as_file(const void *data, size_t size) {
    static int file = -1;
    static char name[32];
    if (file < 0) file = memfd_create("input", 0);
    require(ftruncate(file, 0) == 0 && write_at(file, data, (int64_t)size, 0), "the input is stored");
    snprintf(name, sizeof name, "/dev/fd/%d", file);
    return name;
}

/* A bar with rate and time left on a terminal; a few plain lines in a log. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    bool shown, on_terminal;
    int slices, tiles;
    int64_t done;    /* tiles of slices */
    double computed; /* slices, where a method reports its way through them */
    double started, last_shown;
    int last_tenth;
} Progress;

void progress_begin(Progress *progress, bool shown, int slices, int tiles);

/* One tile of some slices is done. From any thread. */
void progress_advance(Progress *progress, int slices);

/* A method that takes long has done the work of this many slices, though none may be finished. From any thread. */
void progress_compute(Progress *progress, double slices);
void progress_end(Progress *progress);

/* Takes from each slice of a sweep an overview, crops of the places that differ most, and its sharpness. */
#pragma once

#include "cli/sweep.h"
#include "volume/trials/trial.h"

typedef struct {
    const Sweep *sweep;
    Trial *trials;
    int picture_count; /* 1 if the overviews are large enough to need no crops */
    Heap heap;         /* the caller frees it */
} Comparison;

/* The longest sides, in samples. */
typedef struct {
    int overview, crop;
} PictureSizes;

/* Fills in the values of `whole`, which has the size of that trial's slice. */
typedef bool (*SliceReader)(void *context, int trial, const Thumbnail *whole, Error *error);

bool comparison_create(Comparison *comparison, const Sweep *sweep, Error *error) MUST_CHECK;

/* Once every trial has its `slice`. It holds one slice at a time, and so reads each twice. */
bool comparison_measure(Comparison *comparison, PictureSizes sizes, SliceReader read, void *context,
                        Error *error) MUST_CHECK;

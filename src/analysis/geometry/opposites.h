/* A few whole views, each with the one half a turn later, binned to small pictures. */
#pragma once

#include "analysis/sinograms.h"

enum { MOST_OPPOSITES = 3 };

/* The opposite direction is (1 - weight) of the second view and `weight` of the third, which may be negative. */
typedef struct {
    int views[3]; /* places in the input's selection */
    float weight;
} OppositeViews;

typedef struct {
    int count;
    OppositeViews chosen[MOST_OPPOSITES];
    int width, height, bin_width, bin_height, first_column;
    /* With shifts undone, and not mirrored. Square roots of the transmission, whose noise is the same everywhere,
     * unless the scan holds line integrals. */
    float *pictures[MOST_OPPOSITES][2];
} Opposites;

/* None if the scan has no opposite views, or if reading them would decode much of it. */
bool opposites_choose(const Sinograms *sinograms, Opposites *opposites, Error *error) MUST_CHECK;

/* Holds at most about `room` bytes of frames at a time. There are none afterwards if the frames cannot be read. */
bool opposites_read(const Input *input, int64_t room, Opposites *opposites, Heap *heap, Error *error) MUST_CHECK;

/* From a position in the pictures to one on the detector, and back. */
static inline double opposites_column(const Opposites *opposites, double x) {
    return opposites->first_column + (x + 0.5) * opposites->bin_width - 0.5;
}

static inline double opposites_x(const Opposites *opposites, double column) {
    return (column - opposites->first_column + 0.5) / opposites->bin_width - 0.5;
}

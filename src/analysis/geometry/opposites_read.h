/* Makes the pictures of the opposite views. */
#pragma once

#include "analysis/geometry/opposites.h"

/* Leaves out the rows that some of the views lack for their vertical shifts, and with the last row all pairs. Holds at
 * most about `room` bytes of frames at a time. Of the flats, it averages up to `flats`. */
bool opposites_read(const Input *input, int flats, int64_t room, Opposites *opposites, Heap *heap,
                    Error *error) MUST_CHECK;

/* Mirrors frames that have been read, as input.flip asks. */
#pragma once

#include "base/pool.h"
#include "scan/scan.h"

/* In place. `pixels` is [frames][rows][the scan's columns]. */
bool flip_frames(const Scan *scan, void *pixels, PixelType type, int frames, int rows, Pool *pool,
                 Error *error) MUST_CHECK;

/* What the voxels of a stored result stand for. Its record states that, and so do its files. */
#pragma once

#include "base/pool.h"
#include "scan/scan.h"

/* A number that is not stated is 0 or NAN. */
typedef struct {
    double range[2];           /* the values of the lowest and the highest integer level */
    double width_um, depth_um; /* a voxel's size in x and y, and in z */
    bool per_cm;
} Calibration;

/* Fills in the scan's pixel size and origin. From then on, integer levels with a range are read as floats. */
void scan_calibrate(Scan *scan, const Calibration *calibration);

/* Turns such levels into the values that they stand for, and leaves any other pixels as they are. */
bool scan_restore_values(const Scan *scan, void *pixels, int64_t count, Pool *pool, Error *error) MUST_CHECK;

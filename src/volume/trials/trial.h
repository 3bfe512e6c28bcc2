/* One slice of a sweep, and what is shown of it. */
#pragma once

#include "volume/trials/sharpness.h"
#include "volume/volume.h"

/* A trial's pictures are the overview and then the crops. */
enum { OVERVIEW, MOST_CROPS = 2, MOST_PICTURES = 1 + MOST_CROPS };

/* Slices may differ in all of this. Places are matched by their distance from the axis, in unbinned pixels. */
typedef struct {
    VolumeShape shape;
    VoxelType type;
    Point axis;
    double radius; /* about the axis: what the detector sees and no mask hides */
    int binning;
} TrialSlice;

typedef struct {
    Panel area; /* of the slice */
    Thumbnail samples;
    Contrast contrast;
} TrialPicture;

typedef struct {
    TrialSlice slice;
    TrialPicture pictures[MOST_PICTURES];
    Sharpness sharpness;
    bool best;
} Trial;

/* What surrounds the ramp filter's FFT, and the geometry of backprojection.
 *
 * The FFT convolves a view without its two end values. Each end enters as its value times a tabulated response:
 * the kernel's step response for edge padding, the kernel itself for zero padding. */
#ifndef RECON_STAGES_FILTER_H
#define RECON_STAGES_FILTER_H

#include "stages/planes.h"

/* Zeros on both sides of a filtered view: more than the diagonal of a tile that overhangs the pixels needed. */
enum { BIN_MARGIN = 64 };

/* Pixel (x, y) of the region reads the filtered view at origin + x dx + y dy, counted from the start of the margin. */
typedef struct {
    double origin, dx, dy;
} Ray;

typedef struct {
    int view;     /* its line in the sinogram; negative for a filler of zeros */
    float weight; /* at most 1 */
    float center; /* its axis, in columns of the sinogram */
} ViewWeight;

/* Half acquisition. With d the distance from the axis towards the far end of the detector, the weights of d and -d
 * sum to 1: a ramp from 0 to 1/2 at -half_width, and one from 1/2 to 1 that ends at half_width. */
typedef struct {
    float direction; /* 1 or -1; 0 for an ordinary scan */
    float half_width, ramp_width;
} Overlap;

SHARED_INLINE float smooth_step(float x) {
    const float t = min_float(max_float(x, 0), 1);
    return t * t * (3 - 2 * t);
}

SHARED_INLINE float weighted_sample(const Overlap *overlap, const float *line, int column, float center) {
    if (overlap->direction == 0) return line[column];
    const float d = ((float)column - center) * overlap->direction;
    return line[column] * 0.5F *
           (smooth_step((d + overlap->half_width) / overlap->ramp_width) +
            smooth_step((d - overlap->half_width) / overlap->ramp_width + 1));
}

/* Filters the sinograms, one per plane of `slices`, and backprojects them. Zero outside the plan's circle. */
typedef struct {
    const float *sinograms; /* [slice][view][column] */
    Span slices;
    Planes out; /* its first pixel is the window's */
    Window window;
} ReconstructJob;

#endif

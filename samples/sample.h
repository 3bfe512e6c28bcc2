/* recon-sample: analytic scans of balls in a cylinder, as a 16-bit detector records them. */
#pragma once

#include <math.h>

#include "base/pool.h"
#include "base/sizes.h"

/* Lengths in detector pixels: x and y from the axis, z along it from the central row. `mu` adds to what lies beneath.
 */
typedef struct {
    double x, y, z, radius, mu;
} Ball;

typedef enum { ACROSS, DOWN, DIRECTIONS } Direction;

typedef struct {
    int width, rows, views, flats, darks;
    double center, center_row, span_deg;
    double source_distance; /* in pixels from the axis; infinite for a parallel beam */
    double laminography_deg;
    double noise;   /* standard deviation of the open beam, relative */
    double stripes; /* largest relative gain error, in a fifth of the columns */
    double zingers; /* fraction of the pixels */
    int zinger_size;
    double tilt_deg;
    double jitter[DIRECTIONS], drift[DIRECTIONS]; /* in pixels: the standard deviation, and from first view to last */
    double shrinking;                             /* the part of its radius that a ball has lost in the last view */
    double hardening;                             /* a line integral p is measured as q, where q + hardening q^2 = p */
    double flat_exposure;                         /* over that of the views */
    int dark_sum;                                 /* exposures in each dark */
    bool flipped[DIRECTIONS];
    bool reversed; /* the sample turns against the stated angles */
    int seed;
} Sample;

typedef enum { FRAME_VIEW, FRAME_FLAT, FRAME_DARK, FRAME_KINDS } FrameKind;

static inline int sample_frames(const Sample *sample, FrameKind kind) {
    return kind == FRAME_VIEW ? sample->views : kind == FRAME_FLAT ? sample->flats : sample->darks;
}

static inline double sample_angle_deg(const Sample *sample, int view) {
    return sample->span_deg * view / sample->views;
}

static inline bool sample_crosses_rows(const Sample *sample) {
    return isfinite(sample->source_distance) || sample->laminography_deg != 0;
}

/* pose.c. How the sample stands before the detector in one view. */
typedef struct {
    double cosine, sine, tilt_cosine, tilt_sine, lean_cosine, lean_sine;
    double center, middle_row; /* the point about which the tilt turns the view */
    double ball_scale;
} Pose;
Pose pose_in_view(const Sample *sample, int view);
double pose_shift(const Sample *sample, int view, Direction direction);

/* rays.c. The rays of one detector row, in the view's frame: s across the beam, d along it and z along the axis. That
 * of column c passes through point + c step, in the direction along + c step / source distance. */
typedef struct {
    double s, d, z;
} Vector;
typedef struct {
    const Sample *sample;
    const Pose *pose;
    Vector point, along, step;
} Rays;
Rays rays_of_row(const Sample *sample, const Pose *pose, int row);

/* These write the line integrals of one body. A plate is the part of the cylinder within `half_height` of z = 0. */
void rays_cross_cylinder(const Rays *rays, const Ball *cut, float *line);
void rays_cross_plate(const Rays *rays, const Ball *cut, double half_height, float *line);

/* Any number of balls are added to a line of zeros, and rays_finish_balls() adds the body to their integrals. */
void rays_add_ball(const Rays *rays, const Ball *ball, float *line);
void rays_finish_balls(const Rays *rays, const float *body, float *line);

/* phantom.c. In a parallel beam without a tilt, the body's line integrals are the same in every row. */
void phantom_project_body(const Rays *rays, float *body);
void phantom_project(const Rays *rays, const float *body, float *line);

/* The upright sample at rest, with its balls as large as in `view`. */
void phantom_slice_row(const Sample *sample, int view, int row, int size, int slice_row, float *values);

/* detector.c. Makes every frame on the pool's threads, and hands each to `store` there. */
typedef bool (*FrameStore)(void *context, FrameKind kind, int index, uint16_t *counts, Error *error);
bool detector_record(const Sample *sample, Pool *pool, FrameStore store, void *context, Error *error) MUST_CHECK;

/* exchange.c, tiff.c */
bool write_exchange(const Sample *sample, const char *path, Pool *pool, Error *error) MUST_CHECK;
bool write_tiff_series(const Sample *sample, const char *folder, Pool *pool, Error *error) MUST_CHECK;
bool write_float_tiff(const char *path, float *values, int size, Error *error) MUST_CHECK;

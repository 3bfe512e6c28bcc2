/* recon-sample: analytic scans of balls in a cylinder, as a 16-bit detector records them. */
#pragma once

#include "base/pool.h"
#include "base/sizes.h"

/* Lengths in detector pixels: x and y from the axis, z along it from the middle row. `mu` adds to what lies beneath. */
typedef struct {
    double x, y, z, radius, mu;
} Ball;

typedef enum { ACROSS, DOWN, DIRECTIONS } Direction;

typedef struct {
    int width, rows, views, flats, darks;
    double center, span_deg;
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

/* pose.c. How the sample stands before the detector in one view. */
typedef struct {
    double cosine, sine, tilt_cosine, tilt_sine;
    double center, middle_row; /* where the point x = y = z = 0 falls */
    double ball_scale;
} Pose;
Pose pose_in_view(const Sample *sample, int view);
double pose_shift(const Sample *sample, int view, Direction direction);

/* phantom.c. A row of line integrals is phantom_project_body() plus phantom_add_balls(). Without a tilt, the first is
 * the same in every row. */
void phantom_project_body(const Sample *sample, const Pose *pose, int row, float *line);
void phantom_add_balls(const Sample *sample, const Pose *pose, int row, float *line);

/* The upright sample at rest, with its balls as large as in `view`. */
void phantom_slice_row(const Sample *sample, int view, int row, int size, int slice_row, float *values);

/* detector.c. Makes every frame on the pool's threads, and hands each to `store` there. */
typedef bool (*FrameStore)(void *context, FrameKind kind, int index, uint16_t *counts, Error *error);
bool detector_record(const Sample *sample, Pool *pool, FrameStore store, void *context, Error *error) MUST_CHECK;

/* exchange.c, tiff.c */
bool write_exchange(const Sample *sample, const char *path, Pool *pool, Error *error) MUST_CHECK;
bool write_tiff_series(const Sample *sample, const char *folder, Pool *pool, Error *error) MUST_CHECK;
bool write_float_tiff(const char *path, float *values, int size, Error *error) MUST_CHECK;

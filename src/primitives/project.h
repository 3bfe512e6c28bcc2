/* Forward projection in a parallel beam, by Joseph's method. A ray crosses the rows of a slice, or its columns if it
 * runs more nearly across them. On each it takes the linear interpolation between two pixels, times the length of the
 * ray from one to the next. So a pixel that falls d columns from the ray has the weight (1 - |d|/m) / m, with
 * m = max(|dx|, |dy|). A BackprojectJob with WEIGHTS_JOSEPH is the transpose. */
#pragma once

#include "geometry/parallel.h"
#include "primitives/planes.h"

/* What is to be projected: slices of size x size pixels, into views of `columns`. */
typedef struct {
    int size, views, columns, slices;
    const Ray *rays; /* in host memory */
    bool allows_half;
} ProjectorTable;

/* A back end's own buffers and tables. */
typedef struct {
    const Ray *rays;
    void *pixels; /* the slices, with the slice running fastest */
    bool half;    /* on tensor cores, which need the rest */
    unsigned *peaks;
    unsigned long long *sums;
    const struct ViewGroup *groups;
    int group_count, segment_lines;
} Projector;

typedef struct {
    Projector projector;
    Planes in, out; /* `in` has no gaps between its planes, and zeros between its lines */
    Span slices;
    int size, views, columns;
    Circle circle; /* about the middle. The slices are 0 outside it, which saves work */
} ProjectJob;

SHARED_INLINE double ray_spacing(const Ray *ray) {
    return fmax(fabs(ray->dx), fabs(ray->dy));
}

/* In float32, 16 slices lie side by side, with a border of one pixel of zeros. */
enum { WALK_LANES = 16 };

SHARED_INLINE int64_t bordered_pixels(int size) {
    return (int64_t)(size + 2) * (size + 2);
}

/* A ray's way through such slices. Its place along a line has 32 binary places, so that no error builds up. */
typedef struct {
    Span lines;
    int64_t place, step; /* on line 0, counted from the border; from one line to the next */
    int line_stride, pixel_stride;
} RayWalk;

SHARED_INLINE RayWalk ray_walk(const ProjectJob *job, int view, int column) {
    const Ray *ray = &job->projector.rays[view];
    const bool crosses_columns = fabs(ray->dy) > fabs(ray->dx);
    const double along = crosses_columns ? ray->dy : ray->dx, across = crosses_columns ? ray->dx : ray->dy;
    const double middle = (job->size - 1) / 2.0, offset = column - ray->origin - middle * (along + across);
    const double radius = fmin(sqrt((double)job->circle.squared_diameter) / 2, 0.7072 * job->size) + 2;
    const double nearest = middle + offset * across,
                 reach = sqrt(fmax(radius * radius - offset * offset, 0.0)) * fabs(along);
    RayWalk walk;
    walk.lines.first = (int)fmin(fmax(ceil(nearest - reach), 0.0), (double)job->size);
    walk.lines.end = (int)fmax(fmin(ceil(nearest + reach), (double)job->size), 0.0);
    walk.place = llrint(((column - ray->origin) / along + 1) * 0x1p32);
    walk.step = llrint(-across / along * 0x1p32);
    walk.line_stride = crosses_columns ? 1 : job->size + 2;
    walk.pixel_stride = crosses_columns ? job->size + 2 : 1;
    return walk;
}

/* False where the ray passes outside the slice. Else it lies `fraction` of the way from `pixel` to the next. */
SHARED_INLINE bool ray_crossing(const RayWalk *walk, int size, int line, int64_t *pixel, float *fraction) {
    const uint64_t place = (uint64_t)(walk->place + line * walk->step);
    *pixel = (int64_t)(line + 1) * walk->line_stride + (int64_t)(place >> 32) * walk->pixel_stride;
    *fraction = (float)(uint32_t)place * 0x1p-32F;
    return place >> 32 <= (uint64_t)size;
}

/* reconstruction.method = tv: minimises (A u - b)' F (A u - b) / 2 + w TV(u), by the primal-dual method of Chambolle
 * and Pock. F is the ramp filter times each view's angle, so one step does most of what filtered backprojection does.
 *
 *   s = (s + sigma (A lead - b)) / (1 + sigma)       p = p + eta grad lead, shortened to at most w
 *   u' = max(u - tau (A'F s - div p), 0)             lead = 2 u' - u
 *
 * F mixes neighbouring rays, so a ray without data cannot just be left out: the gap's edges would ring. Its b is an
 * unknown z instead, with a step of its own, z' = z + rho F s, which moves it to where it pulls on nothing. */
#pragma once

#include "geometry/overlap.h"
#include "methods/iterative/measured.h"

typedef struct {
    Extent extent;
    Measured data;
    Planes dual, unknown; /* s; z */
    Planes work;          /* A lead, then the misfit, then F s */
    float sigma, rho;
    bool starts; /* the first iteration */
    /* For the first guess: */
    Overlap overlap;
    const float *centers, *blend_centers; /* per view, in the detector's columns */
    float radius;                         /* of the field */
} TvRaysJob;

/* A run of opaque rays is bridged by a straight line. */
SHARED_INLINE float bridged(const Measured *data, int slice, int view, int column) {
    const float *line = line_of(&data->sinograms, slice, view);
    int left = column, right = column;
    while (left > 0 && line[left] >= data->opaque) left--;
    while (right < data->columns - 1 && line[right] >= data->opaque) right++;
    return line[left] + (line[right] - line[left]) * (float)(column - left) / (float)max_int(right - left, 1);
}

/* The views for a first guess by filtered backprojection. Beyond the detector they fall to 0 at the rim of the field as
 * those of a cylinder would. The two sides of a half acquisition count as two views of half the angle. */
SHARED_INLINE Event tv_guess_at(const TvRaysJob *job, int slice, int view, int column) {
    const int wanted = job->data.first_column + column, nearest = clamp_int(wanted, 0, job->data.columns - 1);
    float value = bridged(&job->data, slice, view, nearest) - line_of(&job->data.offsets, slice, 0)[0];
    if (nearest != wanted) {
        const float here = ((float)wanted - job->centers[view]) / job->radius,
                    end = ((float)nearest - job->centers[view]) / job->radius;
        value *= here * here < 1 && end * end < 1 ? min_float(sqrtf((1 - here * here) / (1 - end * end)), 1) : 0;
    }
    line_of(&job->work, slice, view)[column] =
        (job->overlap.direction != 0 ? 2.F : 1.F) * blended(&job->overlap, value, wanted, job->blend_centers[view]);
    return EVENT_NONE;
}

/* On a ray without data, tv_unknown has taken its part off s already. Such a ray starts as the first guess has it. */
SHARED_INLINE Event tv_misfit_at(const TvRaysJob *job, int slice, int view, int column) {
    float *work = line_of(&job->work, slice, view) + column, *dual = line_of(&job->dual, slice, view) + column, value;
    const float projected = *work, before = job->starts ? 0 : *dual;
    const bool known = measured_at(&job->data, slice, view, column, &value);
    if (!known && job->starts) line_of(&job->unknown, slice, view)[column] = projected;
    const float misfit = known ? projected - value : job->starts ? 0 : projected;
    *dual = (before + job->sigma * misfit) / (1 + job->sigma);
    *work = known ? misfit : 0;
    return EVENT_NONE;
}

SHARED_INLINE Event tv_unknown_at(const TvRaysJob *job, int slice, int view, int column) {
    float value;
    if (measured_at(&job->data, slice, view, column, &value)) return EVENT_NONE;
    float *z = line_of(&job->unknown, slice, view) + column;
    const float step = job->rho * line_of(&job->work, slice, view)[column], lead = *z + 2 * step;
    *z += step;
    line_of(&job->dual, slice, view)[column] -= job->sigma * lead;
    return EVENT_NONE;
}

/* Differences across the rim of the field and the ends of the volume are 0, which keeps p 0 there. */
typedef struct {
    Extent extent;
    Circle circle;
    Span volume;            /* empty where the slices are separate */
    Planes slices, lead;    /* u */
    Planes px, py, pz;      /* all with the same strides and capacity */
    Planes gradient;        /* A'F s */
    float tau, eta, weight; /* w */
    float least;            /* of u: 0, or minus infinity */
} TvVoxelsJob;

SHARED_INLINE Event tv_start_at(const TvVoxelsJob *job, int slice, int y, int x) {
    const int64_t at = line_offset(&job->slices, slice, y) + x;
    ((float *)job->slices.base)[at] = ((float *)job->lead.base)[at] =
        max_float(line_of(&job->gradient, slice, y)[x], job->least);
    ((float *)job->px.base)[at] = ((float *)job->py.base)[at] = ((float *)job->pz.base)[at] = 0;
    return EVENT_NONE;
}

SHARED_INLINE Event tv_edges_at(const TvVoxelsJob *job, int slice, int y, int x) {
    if (!in_circle(&job->circle, x, y)) return EVENT_NONE;
    const int64_t at = line_offset(&job->slices, slice, y) + x;
    const float *lead = (const float *)job->lead.base + at;
    float *px = (float *)job->px.base + at, *py = (float *)job->py.base + at, *pz = (float *)job->pz.base + at;
    const bool has_right = x + 1 < job->extent.columns && in_circle(&job->circle, x + 1, y);
    const bool has_below = y + 1 < job->extent.lines && in_circle(&job->circle, x, y + 1);
    const float next = line_of(&job->lead, slice + 1 < job->volume.end ? slice + 1 : slice, y)[x];
    const float new_x = *px + job->eta * (lead[has_right] - *lead), new_z = *pz + job->eta * (next - *lead);
    const float new_y = *py + job->eta * (lead[has_below ? job->lead.line_stride : 0] - *lead);
    const float shrink = job->weight / max_float(sqrtf(new_x * new_x + new_y * new_y + new_z * new_z), job->weight);
    *px = new_x * shrink;
    *py = new_y * shrink;
    *pz = new_z * shrink;
    return EVENT_NONE;
}

SHARED_INLINE Event tv_descend_at(const TvVoxelsJob *job, int slice, int y, int x) {
    if (!in_circle(&job->circle, x, y)) return EVENT_NONE;
    const int64_t at = line_offset(&job->slices, slice, y) + x;
    const float *px = (const float *)job->px.base + at, *py = (const float *)job->py.base + at;
    const bool has_before = slice > job->volume.first && slice < job->volume.end;
    const float divergence =
        *px - (x > 0 ? px[-1] : 0) + (*py - (y > 0 ? py[-job->py.line_stride] : 0)) +
        (((const float *)job->pz.base)[at] - (has_before ? line_of(&job->pz, slice - 1, y)[x] : 0));
    float *u = (float *)job->slices.base + at;
    const float before = *u,
                updated =
                    max_float(before - job->tau * (line_of(&job->gradient, slice, y)[x] - divergence), job->least);
    *u = updated;
    ((float *)job->lead.base)[at] = 2 * updated - before;
    return EVENT_NONE;
}

DECLARE_FORMULA(tv_guess, TvRaysJob);
DECLARE_FORMULA(tv_misfit, TvRaysJob);
DECLARE_FORMULA(tv_unknown, TvRaysJob);
DECLARE_FORMULA(tv_start, TvVoxelsJob);
DECLARE_FORMULA(tv_edges, TvVoxelsJob);
DECLARE_FORMULA(tv_descend, TvVoxelsJob);

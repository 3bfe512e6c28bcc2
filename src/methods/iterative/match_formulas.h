/* The steps of projection matching, with the symbols of matching.h. */
#pragma once

#include "operators/resampling.h"

typedef struct {
    float misfit, pull, stiffness; /* r'F r; r'F d; d'F d */
} MatchSums;

typedef struct {
    float center, step;
} MatchView;

typedef struct {
    Extent extent;
    Planes sinograms;
    int columns, first_column, detector_columns; /* `first_column` counts from the axis */
    bool cut[2];
    int split, view_count;
    const MatchView *views;      /* [part][view] */
    Planes misfit, slope;        /* r; d */
    Planes work, filtered_slope; /* A u, then F r, then the gradient's views; F d */
    MatchSums *sums;             /* [band][view] */
} MatchRaysJob;

SHARED_INLINE MatchView match_view(const MatchRaysJob *job, int band, int view) {
    return job->views[band < job->split ? view : job->view_count + view];
}

/* 0 for a place whose spline would reach past such an end, and 1 from a sixteenth of the width further in. */
SHARED_INLINE float match_window(const MatchRaysJob *job, float place) {
    const float last = (float)(job->detector_columns - 1),
                inside = min_float(job->cut[0] ? place : last, job->cut[1] ? last - place : last) - (SPLINE_REACH - 1);
    if (!job->cut[0] && !job->cut[1]) return 1;
    const float part = min_float(max_float(inside / max_float(last / 16, 3), 0), 1);
    return part * part * (3 - 2 * part);
}

SHARED_INLINE Event match_compare_at(const MatchRaysJob *job, int band, int view, int column) {
    const float center = match_view(job, band, view).center, whole = floorf(center);
    const float window = match_window(job, center + (float)(job->first_column + column));
    const float *projected = line_of(&job->work, band, view), *measured = line_of(&job->sinograms, band, view);
    const int first = (int)whole + job->first_column + column + 1 - SPLINE_REACH;
    float weights[SPLINE_TAPS], value = 0;
    spline_weights(center - whole, weights);
    for (int i = 0; i < SPLINE_TAPS; i++)
        value += weights[i] * measured[clamp_int(first + i, 0, job->detector_columns - 1)];
    line_of(&job->misfit, band, view)[column] = window * (value - projected[column]);
    line_of(&job->slope, band, view)[column] =
        window * (projected[min_int(column + 1, job->columns - 1)] - projected[max_int(column - 1, 0)]) / 2;
    return EVENT_NONE;
}

/* One point for each band and view. */
SHARED_INLINE Event match_sums_at(const MatchRaysJob *job, int band, int line, int view) {
    (void)line;
    const float *r = line_of(&job->misfit, band, view), *filtered_r = line_of(&job->work, band, view);
    const float *d = line_of(&job->slope, band, view), *filtered_d = line_of(&job->filtered_slope, band, view);
    MatchSums sums = {0, 0, 0};
    for (int column = 0; column < job->columns; column++) {
        sums.misfit += r[column] * filtered_r[column];
        sums.pull += r[column] * filtered_d[column];
        sums.stiffness += d[column] * filtered_d[column];
    }
    job->sums[band * job->view_count + view] = sums;
    return EVENT_NONE;
}

SHARED_INLINE Event match_gradient_at(const MatchRaysJob *job, int band, int view, int column) {
    const MatchView own = match_view(job, band, view);
    float *work = line_of(&job->work, band, view) + column;
    *work = match_window(job, own.center + (float)(job->first_column + column)) *
            (*work + own.step * line_of(&job->filtered_slope, band, view)[column]);
    return EVENT_NONE;
}

typedef struct {
    Extent extent;
    Planes slices, lead, gradient; /* the next step starts from `lead` */
    float step, momentum;
} MatchVoxelsJob;

SHARED_INLINE Event match_step_at(const MatchVoxelsJob *job, int band, int y, int x) {
    float *u = line_of(&job->slices, band, y) + x, *lead = line_of(&job->lead, band, y) + x;
    const float updated = *lead + job->step * line_of(&job->gradient, band, y)[x];
    *lead = updated + job->momentum * (updated - *u);
    *u = updated;
    return EVENT_NONE;
}

DECLARE_FORMULA(match_compare, MatchRaysJob);
DECLARE_FORMULA(match_sums, MatchRaysJob);
DECLARE_FORMULA(match_gradient, MatchRaysJob);
DECLARE_FORMULA(match_step, MatchVoxelsJob);

/* Sums of squares, in double precision and in a fixed order: down each column, then along each plane's columns. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes in;
    int first_plane, lines, columns;
    double *of_columns; /* [column][plane] */
    double *of_planes;
} SquaresJob;

/* The extent has one line for each plane. */
SHARED_INLINE Event column_squares_at(const SquaresJob *job, int plane, int line, int column) {
    const float *values = line_of(&job->in, plane, line) + column;
    double sum = 0;
    for (int i = 0; i < job->lines; i++)
        sum += (double)values[i * job->in.line_stride] * values[i * job->in.line_stride];
    job->of_columns[(int64_t)column * span_length(job->extent.planes) + plane - job->first_plane] = sum;
    return EVENT_NONE;
}

/* The extent is one line, with a column for each plane. */
SHARED_INLINE Event plane_squares_at(const SquaresJob *job, int plane, int line, int column) {
    (void)plane, (void)line;
    double sum = 0;
    for (int64_t i = 0; i < job->columns; i++) sum += job->of_columns[i * job->extent.columns + column];
    job->of_planes[column] = sum;
    return EVENT_NONE;
}

/* The extent is one point. */
typedef struct {
    Extent extent;
    const double *terms;
    int count;
    double *total;
} TotalJob;

SHARED_INLINE Event add_to_total_at(const TotalJob *job, int plane, int line, int column) {
    (void)plane, (void)line, (void)column;
    for (int i = 0; i < job->count; i++) *job->total += job->terms[i];
    return EVENT_NONE;
}

DECLARE_FORMULA(column_squares, SquaresJob);
DECLARE_FORMULA(plane_squares, SquaresJob);
DECLARE_FORMULA(add_to_total, TotalJob);

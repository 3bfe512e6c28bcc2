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

/* A slice's squared misfits wait in `history` until it is finished, since another worker may yet take it over. */
typedef struct {
    Extent extent;
    Planes history; /* for each slice, a line as Method.residuals is */
    const double *squares;
    int index;
    Span finished;
    double *totals;
} HistoryJob;

SHARED_INLINE Event note_squares_at(const HistoryJob *job, int slice, int line, int column) {
    line_of(&job->history, slice, line)[job->index + column] = (float)job->squares[slice - job->extent.planes.first];
    return EVENT_NONE;
}

SHARED_INLINE Event add_history_at(const HistoryJob *job, int plane, int line, int index) {
    for (int slice = job->finished.first; slice < job->finished.end; slice++)
        job->totals[index] += line_of(&job->history, plane + slice, line)[index];
    return EVENT_NONE;
}

DECLARE_FORMULA(column_squares, SquaresJob);
DECLARE_FORMULA(plane_squares, SquaresJob);
DECLARE_FORMULA(note_squares, HistoryJob);
DECLARE_FORMULA(add_history, HistoryJob);

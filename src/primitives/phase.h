/* Paganin's filter on a block of rows: each view is padded by its edge values and filtered by a 2-D FFT. */
#pragma once

#include "primitives/planes.h"

/* The padded frame. The block's first pixel lies at (margin, margin). */
typedef struct {
    int height, width, margin;
} PhaseFrame;

typedef struct {
    Planes in, out;
    Span rows;      /* to write */
    Span held_rows; /* real rows in `in`; beyond them the last is repeated */
    int views, columns;
    PhaseFrame frame;
    const float *response; /* [height / 2 + 1][width / 2 + 1], with the FFT pair's 1/n */
    void *scratch;
} PhaseJob;

SHARED_INLINE float phase_padded_pixel(const PhaseJob *job, int view, int y, int x) {
    const int row = clamp_int(job->rows.first - job->frame.margin + y, job->held_rows.first, job->held_rows.end - 1);
    return line_of(&job->in, row, view)[clamp_int(x - job->frame.margin, 0, job->columns - 1)];
}

/* x runs over half of the spectrum. */
SHARED_INLINE float phase_response(const PhaseJob *job, int y, int x) {
    return job->response[(int64_t)min_int(y, job->frame.height - y) * (job->frame.width / 2 + 1) + x];
}

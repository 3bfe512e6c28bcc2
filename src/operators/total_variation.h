/* denoise.method = tv. primitives/tv.h has the formulas of one pass; this runs a pass for each iteration. */
#pragma once

#include "backend/backend.h"

/* The state before the first pass: u = f, p = 0. */
typedef struct {
    Extent extent;
    Planes noisy, states;
} TvSeedJob;

SHARED_INLINE Event tv_seed_at(const TvSeedJob *job, int slice, int y, int x) {
    float *state = line_of(&job->states, slice, y) + x;
    state[0] = line_of(&job->noisy, slice, y)[x];
    for (int field = TV_PX; field < TV_STATE_FIELDS; field++) state[field * job->noisy.plane_stride] = 0;
    return EVENT_NONE;
}

DECLARE_FORMULA(tv_seed, TvSeedJob);

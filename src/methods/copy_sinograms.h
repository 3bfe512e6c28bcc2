/* A plain copy. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes in, out;
} CopyJob;

SHARED_INLINE Event copy_at(const CopyJob *job, int plane, int line, int column) {
    line_of(&job->out, plane, line)[column] = line_of(&job->in, plane, line)[column];
    return EVENT_NONE;
}

DECLARE_FORMULA(copy, CopyJob);

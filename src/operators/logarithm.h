/* From transmission t to the line integral -ln t. */
#pragma once

#include "backend/backend.h"

SHARED_INLINE Event take_logarithm(float *value, float min_transmission) {
    const bool limited = *value < min_transmission;
    *value = -logf(limited ? min_transmission : *value);
    return limited ? EVENT_LIMITED : EVENT_NONE;
}

typedef struct {
    Extent extent;
    Planes in, out;
    float min_transmission;
} LogarithmJob;

SHARED_INLINE Event logarithm_at(const LogarithmJob *job, int row, int view, int column) {
    float value = line_of(&job->in, row, view)[column];
    const Event event = take_logarithm(&value, job->min_transmission);
    line_of(&job->out, row, view)[column] = value;
    return event;
}

DECLARE_FORMULA(logarithm, LogarithmJob);

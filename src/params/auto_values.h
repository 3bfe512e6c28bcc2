/* What recon works out in place of `auto`, and all shards and resumed processes of a run must share. */
#pragma once

#include <math.h>

#include "params/settings.h"

/* A number is NAN where it is not known yet, or where the run has no use for it. */
typedef struct {
    double center, tilt_deg, range[2], tv_weight;
    double solver_weight, field_size; /* reconstruction.tv_weight and reconstruction.field_size */
    BackendKind backend;
} AutoValues;

enum { SHIFT_HORIZONTAL, SHIFT_VERTICAL, SHIFT_DIRECTIONS };

/* The shifts of a run with geometry.align, for every view of the scan, in unbinned pixels. A view that is not in use
 * has 0, and a direction that geometry.align does not name has the given shifts. */
typedef struct {
    int views; /* 0 without geometry.align */
    bool known;
    double *pixels[SHIFT_DIRECTIONS];
} ViewShifts;

static inline AutoValues auto_values_given(const Settings *settings) {
    const bool integers = settings->output.type != VOXEL_FLOAT32;
    const ReconstructionSettings *solver = &settings->reconstruction;
    return (AutoValues){
        .center = settings->geometry.center,
        .tilt_deg = settings->geometry.tilt_deg,
        .range = {integers ? settings->output.range[0] : NAN, integers ? settings->output.range[1] : NAN},
        .tv_weight = settings->denoise.method == DENOISE_TV ? settings->denoise.tv_weight : NAN,
        .solver_weight = solver->method == METHOD_TV ? solver->tv_weight : NAN,
        .field_size = solver->method != METHOD_FBP && solver->field_size ? (double)solver->field_size : NAN,
        .backend = settings->run.backend};
}

/* For the copy of the settings that becomes recon.ini. */
static inline void auto_values_fill_in(const AutoValues *values, Settings *resolved) {
    if (!isnan(values->center)) resolved->geometry.center = values->center;
    if (!isnan(values->tilt_deg)) resolved->geometry.tilt_deg = values->tilt_deg;
    if (!isnan(values->tv_weight)) resolved->denoise.tv_weight = values->tv_weight;
    if (!isnan(values->solver_weight)) resolved->reconstruction.tv_weight = values->solver_weight;
    if (!isnan(values->field_size)) resolved->reconstruction.field_size = (int)values->field_size;
    for (int i = 0; i < 2 && !isnan(values->range[0]); i++) resolved->output.range[i] = values->range[i];
}

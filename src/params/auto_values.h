/* What recon works out in place of `auto`, and all shards and resumed processes of a run must share. */
#pragma once

#include <math.h>

#include "params/settings.h"

/* A number is NAN where it is not known yet, or where the run has no use for it. */
typedef struct {
    double center, range[2], tv_weight;
    BackendKind backend;
} AutoValues;

static inline AutoValues auto_values_given(const Settings *settings) {
    const bool integers = settings->output.type != VOXEL_FLOAT32;
    return (AutoValues){
        .center = settings->geometry.center,
        .range = {integers ? settings->output.range[0] : NAN, integers ? settings->output.range[1] : NAN},
        .tv_weight = settings->denoise.method == DENOISE_TV ? settings->denoise.tv_weight : NAN,
        .backend = settings->run.backend};
}

/* For the copy of the settings that becomes recon.ini. */
static inline void auto_values_fill_in(const AutoValues *values, Settings *resolved) {
    if (!isnan(values->center)) resolved->geometry.center = values->center;
    if (!isnan(values->tv_weight)) resolved->denoise.tv_weight = values->tv_weight;
    for (int i = 0; i < 2 && !isnan(values->range[0]); i++) resolved->output.range[i] = values->range[i];
}

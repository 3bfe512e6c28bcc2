/* What is measured of each view: its level, its largest value, and its likeness to the view before. */
#pragma once

#include "analysis/exposure/patches.h"

typedef enum { VIEW_SOUND, VIEW_WITHOUT_BEAM, VIEW_SATURATED, VIEW_REPEATED, VIEW_STATES } ViewState;

typedef struct {
    float level;             /* as in ScanSummary */
    float mean_attenuation;  /* of the patches; NAN if there are none */
    float least_attenuation; /* of the brightest twentieth of the patches */
    Peak peak;
    float changed_share; /* of the pixels, since the view before */
    uint64_t hash;
    ViewState state;
} ViewMeasure;

/* Fills one measure for each view of the selection. */
bool measure_views(const PixelGrid *grid, ViewMeasure *views, Error *error) MUST_CHECK;

static inline float least_attenuation(const ViewMeasure *view) {
    return view->least_attenuation;
}

/* Of one property of the sound views; 0 if there are none. `scratch` has room for a number for each view. */
float sound_quantile(const ViewMeasure *views, int count, float (*property)(const ViewMeasure *), float share,
                     float *scratch);

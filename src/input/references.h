/* Chooses the flats and darks, by the brightness of a few of their rows, and groups the flats into series. */
#pragma once

#include "base/pool.h"
#include "input/open_beam.h"
#include "input/selection.h"

/* All zero unless the scan holds counts. What describes the darks has dark_scale in it. The flats stay as the camera
 * gave them, which shows where they are clipped: flat_scale multiplies their difference from the dark. */
typedef struct {
    int flat_count, dark_count;
    int *flats, *darks;
    int series_count;
    int *series_ends;             /* per series, the end of its part of `flats` */
    FlatMethod method;            /* never auto */
    float open_beam;              /* the flat, when there are none */
    float flat_scale, dark_scale; /* as given, or 1 without such frames */
    float least_beam;             /* a flat that is less above its dark is only noise */
    float flat_level, dark_level; /* their usual means; without dark frames, the dark itself */
    float dark_noise;             /* a pixel's standard deviation; 0 if unknown */
    int dark_factor;              /* above 1 if it divides all counts of the darks, and not those of the views */
    bool revised;                 /* the choice differs from that of 88be71e */
    FlatMix *mix;                 /* per view */
} References;

bool references_choose(const Settings *settings, const Scan *scan, const Selection *selection, Pool *pool,
                       References *references, Heap *heap, Error *error) MUST_CHECK;

/* The mean pixel of a typical view. */
bool measure_view_level(const Scan *scan, const Selection *selection, Pool *pool, float *level,
                        Error *error) MUST_CHECK;

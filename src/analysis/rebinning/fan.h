/* Near the central row, a cone is a fan. Its ray u columns from the axis, in the view at angle b, is the parallel ray
 * of the angle b - g, with g = atan(u / D), and is measured again in column -u at the angle b + pi - 2 g. */
#pragma once

#include "analysis/sinograms.h"
#include "base/sizes.h"

typedef struct {
    const Sinograms *sampled;
    Span rows;          /* the places of those nearest to the central row */
    int count;          /* of the views */
    double *angles;     /* theirs, ascending */
    int *views;         /* at each of those */
    double widest_step; /* a wider one is a gap in the scan */
    double mean_shift;
} Fan;

bool fan_create(const Sinograms *sampled, Fan *fan, Heap *heap, Error *error) MUST_CHECK;

/* Moves each column along the angle, so that every view holds parallel rays. Columns stay where they are, and so do
 * their stripes. `center` may be rough: an error e turns all views alike, and distorts them only by (e / D)^2. Views
 * are left out where a gap or an end of the scan cuts into the fan. A negative `distance` D takes the sample to turn
 * the other way. sinograms_release() is due after a failure too. */
bool fan_rebin(const Fan *fan, double center, double distance, Sinograms *parallel, Error *error) MUST_CHECK;

/* How far the two measurements of the same rays differ. */
typedef struct {
    double stated, reversed; /* variances, for each sense of the turn */
    int count;               /* of the differences in each */
} FanMismatch;

bool fan_compare_senses(const Fan *fan, double center, double distance, FanMismatch *mismatch, Error *error) MUST_CHECK;

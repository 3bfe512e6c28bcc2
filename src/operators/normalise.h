/* Flat and dark correction, (view - dark) / (flat_scale (flat - dark)), with bad pixels filled from their neighbours.
 */
#pragma once

#include "backend/backend.h"
#include "base/pixels.h"
#include "input/open_beam.h"
#include "operators/logarithm.h"
#include "params/settings.h"

/* How far a bad pixel looks for good ones. Rows cost a halo; columns are free. */
enum { FILL_REACH_ROWS = 2, FILL_REACH_COLUMNS = 8 };

typedef struct {
    Extent extent;
    Planes raw;        /* of `type`, the detector's full width */
    Planes references; /* line 0 is the dark, line 1 + s the flat of series s; used for counts only */
    Planes out;
    const FlatMix *flat_mix;
    PixelType type;
    Values values;
    bool to_line_integrals; /* else to transmission */
    float min_transmission, flat_scale;
    float least_beam; /* a flat that is less above its dark is only noise */
    Span detector_rows;
    int detector_columns, first_column;
} NormaliseJob;

SHARED_INLINE float flat_corrected(const NormaliseJob *job, float count, float dark, float flat) {
    const float beam = flat - dark;
    return beam > job->least_beam && beam < INFINITY ? (count - dark) / (job->flat_scale * beam) : NAN;
}

/* Anything larger is a marker and no measurement, and could overflow in the filter. */
SHARED_INLINE float unless_marker(float value) {
    return fabsf(value) < 1e20F ? value : NAN;
}

/* Transmission, or the line integral if that is what the scan holds. NAN where the pixel cannot be used. */
SHARED_INLINE float measured_value(const NormaliseJob *job, int row, int view, int column) {
    float value = pixel_value(job->raw.base, job->type, line_offset(&job->raw, row, view) + column);
    const float *darks = line_of(&job->references, row, 0);
    if (job->values == VALUES_COUNTS) {
        const FlatMix mix = job->flat_mix[view];
        const float *flats = darks + (1 + mix.series) * job->references.line_stride;
        float flat = flats[column];
        if (mix.fraction > 0) flat += mix.fraction * (flats[column + job->references.line_stride] - flat);
        value = flat_corrected(job, value, darks[column], flat);
    }
    return unless_marker(value);
}

typedef struct {
    float value;
    int distance; /* 0 when none was found */
    int edge;     /* else the distance to the first place off the detector, or 0 */
} Neighbour;

/* The nearest pixel in one direction whose value is above `least`. */
SHARED_INLINE Neighbour nearest_above(const NormaliseJob *job, int row, int view, int column, int direction,
                                      float least) {
    const int sign = direction & 1 ? 1 : -1, vertical = direction >> 1;
    Neighbour found = {0, 0, 0};
    for (int distance = 1; distance <= (vertical ? FILL_REACH_ROWS : FILL_REACH_COLUMNS); distance++) {
        const int r = row + vertical * sign * distance, c = column + (1 - vertical) * sign * distance;
        if (r < job->detector_rows.first || r >= job->detector_rows.end || c < 0 || c >= job->detector_columns) {
            found.edge = distance;
            break;
        }
        found.value = measured_value(job, r, view, c);
        if (found.value > least) {
            found.distance = distance;
            break;
        }
    }
    return found;
}

/* Both transmit clearly. At the rim of an opaque body one is dark, or far darker than the other. */
SHARED_INLINE bool both_transmit(Neighbour a, Neighbour b) {
    const float darker = min_float(a.value, b.value);
    return a.distance > 0 && b.distance > 0 && darker > 2e-3F && darker > 0.05F * max_float(a.value, b.value);
}

/* The detector's edge can be one side of a gap. */
SHARED_INLINE bool lies_in_gap(Neighbour a, Neighbour b, int widest) {
    return both_transmit(a.edge ? b : a, b.edge ? a : b) && a.distance + a.edge + b.distance + b.edge <= widest + 1;
}

/* A pixel with no signal is dead, not opaque, in a gap of one or two, or in a small patch. */
SHARED_INLINE bool is_dead(const Neighbour sides[4]) {
    const Neighbour beside = sides[0].distance ? sides[0] : sides[1];
    return lies_in_gap(sides[0], sides[1], 2) || lies_in_gap(sides[2], sides[3], 2) ||
           (lies_in_gap(sides[0], sides[1], 5) && (both_transmit(beside, sides[2]) || both_transmit(beside, sides[3])));
}

/* Weights of 1/distance interpolate linearly along each axis. */
SHARED_INLINE Event fill_pixel(const NormaliseJob *job, int row, int view, int column, float *value) {
    const bool unusable = isnan(*value);
    Neighbour sides[4];
    for (int side = 0; side < 4; side++)
        sides[side] = nearest_above(job, row, view, column, side, unusable ? -INFINITY : 0);
    if (!unusable && !is_dead(sides)) return EVENT_NONE;
    float sum = 0, weight = 0;
    for (int side = 0; side < 4; side++)
        if (sides[side].distance > 0) {
            sum += sides[side].value / (float)sides[side].distance;
            weight += 1 / (float)sides[side].distance;
        }
    const float open_beam = job->values == VALUES_LINE_INTEGRALS ? 0.F : 1.F;
    *value = weight > 0 ? sum / weight : open_beam;
    return weight > 0 ? EVENT_FILLED : EVENT_UNFILLABLE;
}

SHARED_INLINE Event normalise_at(const NormaliseJob *job, int row, int view, int column) {
    const bool is_integral = job->values == VALUES_LINE_INTEGRALS;
    float value = measured_value(job, row, view, job->first_column + column);
    Event event = EVENT_NONE;
    if (!(value > (is_integral ? -INFINITY : 0)))
        event = fill_pixel(job, row, view, job->first_column + column, &value);
    if (is_integral && !job->to_line_integrals) value = expf(min_float(-value, 40));
    if (!is_integral && job->to_line_integrals) {
        const Event limit = take_logarithm(&value, job->min_transmission);
        if (event == EVENT_NONE) event = limit;
    }
    line_of(&job->out, row, view)[column] = value;
    return event;
}

DECLARE_FORMULA(normalise, NormaliseJob);

/* From raw rows straight to line integrals, with its tables in host memory. */
struct Input;
NormaliseJob normalise_job(const struct Input *input, Extent extent, Planes raw, Planes references, Planes out);

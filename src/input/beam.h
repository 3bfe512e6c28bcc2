/* The shape of the beam, and the pixel size that follows from it, from the keys and what the scan states. */
#pragma once

#include "base/error.h"
#include "scan/scan.h"

/* docs/cone-beam.md has the formulas. Lengths are in unbinned pixels at the axis. */
typedef struct {
    double source_distance; /* infinite for a parallel beam */
    double center_row;      /* of the ray that meets the axis at slice height 0 */
    double lean;            /* the laminography angle, in radians */
} BeamShape;

/* Then a slice falls on many detector rows, and opposite views are no mirror images. */
static inline bool beam_crosses_rows(const BeamShape *beam) {
    return isfinite(beam->source_distance) || beam->lean != 0;
}

typedef struct {
    BeamShape shape;
    double pixel_size_um;           /* at the axis; NAN if unknown */
    double source_distance_mm;      /* NAN for a parallel beam */
    double propagation_distance_mm; /* from the axis to the detector; NAN if unknown */
} ChosenBeam;

/* Fails with STATUS_USAGE, naming the key, if a length is missing or another key does not go with this beam. */
bool beam_choose(const Settings *settings, const Scan *scan, ChosenBeam *beam, Error *error) MUST_CHECK;

/* Compares the flats with the sound views: whether they hold the sample, and whether they have the same exposure. */
#pragma once

#include "analysis/exposure/patches.h"

typedef struct {
    bool hold_sample;
    float open_beam; /* the transmission of the views' open beam, if that is far from 1 all through the scan; or NAN */
} FlatVerdict;

/* `chosen` lists sound views from all over the scan, at least one. */
bool compare_flats(const PixelGrid *grid, const int *chosen, int count, FlatVerdict *verdict, Error *error) MUST_CHECK;

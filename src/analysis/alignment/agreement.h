/* True shifts are the same at every height. Those that only fit noise, or details that leave the field, are not. So
 * shifts are also measured on an upper and a lower part of the detector alone, and kept as far as the two agree. */
#pragma once

#include "base/error.h"

typedef struct {
    int views;
    const double *parts[2];
    bool only_jitter; /* slow changes may be errors that both parts share, so they count only as far as jitter has them
                       */
} TwoMeasures;

/* Filters `shifts`, which were measured on both parts. Their mean becomes 0. */
bool keep_agreed(const TwoMeasures *measures, double *shifts, Error *error) MUST_CHECK;

/* The item from which the second part starts, so that both hold about half of the information. From 1 to count - 1. */
int halve_information(const double *information, int count);

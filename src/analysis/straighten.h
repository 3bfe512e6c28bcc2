/* The sample of rows as it would be without the axis's tilt and the vertical shifts. */
#pragma once

#include "analysis/sinograms.h"

/* Reads the sinograms again, along lines that are square to the axis and follow each view's vertical shift. They keep
 * the detector's columns, and so their stripes. There may be fewer of them, as the lines stay on the detector if they
 * can. `room` is the memory for rows that the cache lacks; it does not change the result. */
bool sinograms_straighten(Sinograms *sinograms, double tilt, const RowCache *cache, int64_t room,
                          Error *error) MUST_CHECK;

/* The axis's column at the detector's middle row, if it crosses the line of that row at `column`. */
double straightened_center(const Sinograms *sinograms, double column);

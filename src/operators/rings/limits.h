/* The width and the height of the stripes that `mean` and `stripes` remove. */
#pragma once

#include "operators/correction.h"

/* correction.rings_width_px, or what auto stands for. */
int ring_window_width(const Correction *self);

/* A greater change is an opaque body on the axis, not a stripe. */
float ring_largest_change(const Correction *self);

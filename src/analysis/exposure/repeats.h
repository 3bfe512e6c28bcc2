/* Finds the views that hold an earlier frame again, at a new angle. */
#pragma once

#include "analysis/exposure/views.h"

/* Marks sound views only. */
void mark_repeated_views(const Input *input, ViewMeasure *views);

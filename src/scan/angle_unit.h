/* Degrees or radians: from the key, the label and the span of the angles. */
#pragma once

#include "params/settings.h"

/* The unit that a word of a `units` attribute or of a column's title names, or auto. */
AngleUnit angle_unit_of_label(const char *label);

/* `span` is the largest of `count` angles less the smallest. Auto when the span fits both units. */
AngleUnit angle_unit_of_span(double span, int count);

/* Whether the span shows that the label is wrong. */
bool angle_span_contradicts(AngleUnit label, double span, int count);

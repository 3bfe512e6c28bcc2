/* The angle that the views really span, from how far apart those lie that are mirror images of each other. */
#pragma once

#include "analysis/sinograms.h"

typedef struct {
    double factor;  /* true angles over stated ones; NAN unless the views contradict the stated ones */
    bool confirmed; /* views that are stated to be opposite are mirror images */
    bool unmatched; /* they are clearly not, about any column */
    double center;  /* the detector column that fits best, to about a hundredth of the width; or NAN */
} SpanFit;

bool span_measure(const Sinograms *sinograms, SpanFit *fit, Error *error) MUST_CHECK;

/* A run of consecutive numbers: rows, slices, views or pixels. */
#pragma once

#include "base/sizes.h"

/* first to end - 1. */
typedef struct {
    int first, end;
} Span;

SHARED_INLINE int span_length(Span span) {
    return span.end - span.first;
}

/* The first of `places`, and as many more as have consecutive numbers in the list. */
static inline Span leading_run(const int *numbers, Span places) {
    Span run = {places.first, places.first + 1};
    while (run.end < places.end && numbers[run.end] == numbers[run.end - 1] + 1) run.end++;
    return run;
}

/* `margin` more on each side, within 0 to `count`. */
SHARED_INLINE Span span_widened(Span span, int margin, int count) {
    const Span widened = {max_int(span.first - margin, 0), min_int(span.end + margin, count)};
    return widened;
}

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

/* `margin` more on each side, within 0 to `count`. */
SHARED_INLINE Span span_widened(Span span, int margin, int count) {
    const Span widened = {max_int(span.first - margin, 0), min_int(span.end + margin, count)};
    return widened;
}

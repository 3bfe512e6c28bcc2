#include "scan/angle_unit.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* No scan covers as little as 7 degrees, and few cover 30 radians, nearly five turns. */
static const double SURELY_RADIANS = 7, LIKELY_DEGREES = 30;

static bool has_word(const char *text, const char *const *words) {
    while (*text) {
        size_t length = 0;
        while (isalpha((unsigned char)text[length])) length++;
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncasecmp(text, *word, length) == 0) return true;
        text += length ? length : 1;
    }
    return false;
}

AngleUnit angle_unit_of_label(const char *label) {
    const bool degrees =
        strstr(label, "°") || has_word(label, (const char *[]){"deg", "degs", "degree", "degrees", NULL});
    const bool radians = has_word(label, (const char *[]){"rad", "rads", "radian", "radians", NULL});
    return degrees == radians ? ANGLE_UNIT_AUTO : degrees ? ANGLE_UNIT_DEGREES : ANGLE_UNIT_RADIANS;
}

/* With or without the end view. */
static bool covers_multiple(double span, int count, double half_turn, double tolerance) {
    return fabs(remainder(span, half_turn)) <= tolerance ||
           (count > 1 && fabs(remainder(span * count / (count - 1), half_turn)) <= tolerance);
}

AngleUnit angle_unit_of_span(double span, int count) {
    if (span <= SURELY_RADIANS) return ANGLE_UNIT_RADIANS;
    if (span < LIKELY_DEGREES) return covers_multiple(span, count, M_PI, 0.005) ? ANGLE_UNIT_RADIANS : ANGLE_UNIT_AUTO;
    if (covers_multiple(span, count, 180, 2)) return ANGLE_UNIT_DEGREES;
    return covers_multiple(span, count, M_PI, 1e-4) ? ANGLE_UNIT_RADIANS : ANGLE_UNIT_DEGREES;
}

bool angle_span_contradicts(AngleUnit label, double span, int count) {
    if (label == ANGLE_UNIT_DEGREES) return span <= SURELY_RADIANS;
    return span > 90 && span < 400 && covers_multiple(span, count, 180, 0.1);
}

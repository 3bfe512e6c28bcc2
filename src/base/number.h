/* Decimal numbers as people type them, read strictly: the whole text is one finite number, or it is none. */
#pragma once

#include "base/error.h"

typedef enum {
    NUMBER_INVALID,
    NUMBER_WHOLE,    /* no decimal mark */
    NUMBER_POINT,    /* 1.5 */
    NUMBER_COMMA,    /* 1,5 */
    NUMBER_DOUBTFUL, /* 1,500: read with a decimal comma, but it could mark thousands */
} NumberForm;

NumberForm number_scan(const char *text, double *value);

/* Whether the text, after any blanks, begins as a number does. */
bool number_starts(const char *text);

/* Both fail with STATUS_USAGE and the cause; the caller adds the place. 010 is ten, and 1e3 is a whole number. */
bool number_parse(const char *text, double *value, Error *error) MUST_CHECK;
bool number_parse_int(const char *text, int *value, Error *error) MUST_CHECK;

/* Short text that reads back to the same bits: `number_format(x).text`. */
typedef struct {
    char text[32];
} NumberText;
NumberText number_format(double value);

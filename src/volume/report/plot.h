/* A curve with its axes, as inline SVG of a size that does not grow with the number of values. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    const char *x_label, *y_label;
    int count;           /* at least 1 */
    const float *values; /* those that are not finite are left out */
    const int *numbers;  /* value i lies at x = origin + step * numbers[i]; NULL stands for 0, 1, 2 ... */
    double origin, step;
    const bool *marked; /* per value; may be NULL */
    bool logarithmic;   /* values of 0 and less then lie on the lower edge */
    bool filled;
} Plot;

void plot_print(FILE *page, const Plot *plot);

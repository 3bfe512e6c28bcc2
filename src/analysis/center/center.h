/* Finds the rotation axis from a few sinograms. It runs on the host, so every back end gets the same number. */
#pragma once

#include "analysis/center/search.h"

typedef struct {
    double center;     /* its column midway between the first and last row, to a hundredth of a pixel */
    double deviation;  /* the standard error of that */
    double slope;      /* columns per row; the search's own unless it departs from that significantly */
    const char *doubt; /* why the result may be wrong, or NULL */
    bool only_weak;    /* the doubt is for want of evidence, and nothing speaks against the result */
} CenterFit;

/* The same whatever the pool's size. When the data cannot decide, STATUS_INPUT with the advice to use --sweep. */
bool center_find(const CenterSearch *search, Pool *pool, CenterFit *fit, Error *error) MUST_CHECK;

/* Whether anything changes with the angle, beyond noise. It needs two views. */
bool center_sees_motion(const CenterSearch *search, Pool *pool, bool *moves, Error *error) MUST_CHECK;

/* Lifts the doubt of a weak match, if another measurement of the axis rules out a harmful error. */
void center_confirm(CenterFit *fit, double center, double deviation);

/* The parts of a plan, in the order in which they are made. Each leaves its memory to plan_destroy(). */
#ifndef RECON_PLAN_PARTS_H
#define RECON_PLAN_PARTS_H

#include "plan/plan.h"

bool plan_selection(Plan *plan, Error *error) MUST_CHECK;
bool plan_references(Plan *plan, Pool *pool, Error *error) MUST_CHECK;
bool plan_corrections(Plan *plan, Error *error) MUST_CHECK;
bool plan_gaussian(Plan *plan, Error *error) MUST_CHECK;
bool plan_geometry(Plan *plan, Error *error) MUST_CHECK;
bool plan_filter(Plan *plan, Error *error) MUST_CHECK;

/* `range` within 0 to `count`, or STATUS_USAGE naming `key` if it is empty or reaches past the `things`. */
bool resolve_range(Range range, int count, const char *key, const char *things, Span *span, Error *error) MUST_CHECK;

/* A unit-sum Gaussian of radius ceil(sigma sqrt(-2 ln epsilon)). */
bool gaussian_taps(double sigma, double epsilon, Taps *taps, Error *error) MUST_CHECK;

#endif

/* What the views' angles cover. */
#pragma once

#include "base/error.h"

/* The views by ascending angle modulo `period`. The caller frees the list. */
typedef struct {
    double angle;
    int view;
} Direction;
Direction *sort_directions(const double *angles, int views, double period, Error *error) MUST_CHECK;

/* Gives each view the angle that it covers, with directions taken modulo `period`, and the sum of the wedges that
 * no view covers. Views of one direction share its weight. */
bool view_weights(const double *angles, int views, double period, double *weights, double *missing,
                  Error *error) MUST_CHECK;

/* The arc of a turn that the views cover, if one leaves out only their widest wedge: the whole turn without one. */
typedef struct {
    double start, span;
} Arc;
bool covered_arc(const double *angles, int views, Arc *arc, Error *error) MUST_CHECK;

/* Of the angle that each view covers in a turn, the share whose opposite lies in a wedge. */
bool unopposed_shares(const double *angles, int views, double *shares, Error *error) MUST_CHECK;

bool widest_gap(const double *angles, int views, double period, double *degrees, Error *error) MUST_CHECK;

/* How far the views are from going all the way round: 180 or more for a half turn. */
bool widest_gap_in_turn(const double *angles, int views, double *degrees, Error *error) MUST_CHECK;

/* The widest gap between the directions of a half turn that is no wedge. */
bool widest_step(const double *angles, int views, double *step, Error *error) MUST_CHECK;

/* The turns of a scan that advances in small steps; 0 for golden-angle and other scattered orders. */
double turns_scanned(const double *angles, int views);

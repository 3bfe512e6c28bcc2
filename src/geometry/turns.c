#include "geometry/turns.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"

#define DEGREE (M_PI / 180)

typedef struct {
    const double *unwrapped;
    int views;
    double span, step; /* the usual one from view to view */
} Rotation;

/* From a first view on, in one sense. */
typedef struct {
    int end;
    double covered;
    double overshoot; /* of the next view past the span, if the stage turned on evenly; else 0 */
} Piece;

/* The median, without views that stand still; 0 if all do. */
static double usual_step(const double *angles, int views, float *scratch) {
    int count = 0;
    for (int view = 1; view < views; view++) {
        scratch[count] = (float)fabs(remainder(angles[view] - angles[view - 1], 2 * M_PI));
        count += scratch[count] > 1e-9F;
    }
    return count ? select_median(scratch, count) : 0;
}

/* A view without an angle is taken to move on as the one before did. */
static void unwrap(const double *angles, int views, double period, double step, double *unwrapped) {
    int first = 0;
    while (isnan(angles[first])) first++;
    for (int view = 0; view <= first; view++) unwrapped[view] = angles[first];
    for (int view = first + 1; view < views; view++) {
        const double advance = isnan(angles[view]) ? step : remainder(angles[view] - unwrapped[view - 1], period);
        unwrapped[view] = unwrapped[view - 1] + advance;
        step = copysign(step, advance);
    }
}

/* Ends before the view that has turned by `span`, or where the stage goes back by more than an encoder's noise. */
static Piece follow(const Rotation *rotation, int first, double span) {
    const double step = rotation->step, noise = 2 * fmax(step, DEGREE);
    double reach = 0;
    for (int view = first + 1, furthest = first; view < rotation->views; view++) {
        const double turned = fabs(rotation->unwrapped[view] - rotation->unwrapped[first]);
        if (turned >= span - step / 2) return (Piece){view, reach + step, turned < span + step ? turned - span : 0};
        if (turned < reach - noise) return (Piece){furthest + 1, reach + step, 0};
        if (turned > reach) reach = turned, furthest = view;
    }
    return (Piece){rotation->views, reach + step, 0};
}

/* A piece may lack directions, as behind the posts of a rig. The last must cover as much as the one before it, since a
 * scan may stop anywhere. The few views that a stage takes on its way back make none. */
static int cut(const Rotation *rotation, int stride, Span *pieces) {
    const double span = rotation->span, slack = fmax(0.51 * rotation->step, stride ? 0 : DEGREE);
    double expected = span, overshoot = 0;
    int count = 0;
    for (int first = 0; first < rotation->views;) {
        const Piece piece = follow(rotation, first, span - overshoot);
        const double least = piece.end == rotation->views ? expected - overshoot - slack : 0.6 * span;
        if (piece.covered >= least && 8 * (piece.end - first) * rotation->step >= span) {
            if (pieces) pieces[count] = (Span){first, piece.end};
            count++;
            expected = fmin(piece.covered + overshoot, span);
        }
        overshoot = stride ? 0 : piece.overshoot;
        first = stride ? first + stride : piece.end;
    }
    return count;
}

/* With a stride, a piece goes on where the stage is wound back by the span, since the directions do. */
bool split_into_turns(const double *angles, int views, double span, int stride, Span *pieces, int *count,
                      Error *error) {
    double *unwrapped = allocate(views, sizeof *unwrapped, error);
    float *scratch = allocate(views, sizeof *scratch, error);
    const bool ok = unwrapped && scratch;
    const double step = ok ? usual_step(angles, views, scratch) : 0;
    *count = 0;
    if (ok && step > 0 && step < 31 * DEGREE) {
        unwrap(angles, views, stride ? span : 2 * M_PI, step, unwrapped);
        *count = cut(&(Rotation){.unwrapped = unwrapped, .views = views, .span = span, .step = step}, stride, pieces);
    }
    free(unwrapped);
    free(scratch);
    return ok;
}

#include "analysis/exposure/repeats.h"

#include <math.h>

enum { LEAST_CHANGES = 4, MOST_BUFFERED_FRAMES = 64 };

static bool are_equal(const ViewMeasure *views, int count, int a, int b) {
    return a >= 0 && b < count && views[a].hash == views[b].hash;
}

/* Whether the frame differs from the one before in this share of its pixels, and not through a loss of beam. */
static bool changes(const ViewMeasure *views, int count, int view, float share) {
    return view > 0 && view < count && views[view].changed_share >= share && views[view].state == VIEW_SOUND &&
           (views[view - 1].state == VIEW_SOUND || views[view - 1].state == VIEW_REPEATED);
}

static bool turned(const Input *input, int a, int b, double period) {
    return fabs(remainder(input->selection.angles[b] - input->selection.angles[a], period)) > 1e-5;
}

/* Without noise, a sample with a mirror plane shows the same frames before and after that plane passes. */
static bool are_mirrored(const ViewMeasure *views, int count, int a, int b) {
    return are_equal(views, count, a - 1, b + 1) || (b - a > 2 && are_equal(views, count, a + 1, b - 1));
}

/* Whether the view is an older frame from a camera's buffer. Noise changes nearly every pixel of a fresh one. */
static bool is_stale(const Input *input, const ViewMeasure *views, int view) {
    const int count = input->selection.views;
    for (int old = view - 2; changes(views, count, view, 0.9F) && old >= max_int(view - MOST_BUFFERED_FRAMES, 0); old--)
        if (are_equal(views, count, old, view))
            return turned(input, old, view, M_PI) && !are_mirrored(views, count, old, view);
    return false;
}

/* Equal frames are sound if the sample is symmetric and there is no noise. So a run of them counts only in a scan that
 * changes elsewhere, if a quarter of the pixels change at one of its ends, and if it is no mirror plane. */
void mark_repeated_views(const Input *input, ViewMeasure *views) {
    const int count = input->selection.views;
    int changing = 0;
    for (int view = 0; view < count; view++) changing += changes(views, count, view, 0.25F);
    for (int first = 0, end = 1; changing >= LEAST_CHANGES && first < count; first = end++) {
        while (are_equal(views, count, first, end)) end++;
        const bool stale = is_stale(input, views, first);
        const bool frozen = (changes(views, count, first, 0.25F) || changes(views, count, end, 0.25F)) &&
                            !are_equal(views, count, first - 1, end);
        for (int view = first; view < end; view++)
            if (views[view].state == VIEW_SOUND && (stale || (frozen && turned(input, first, view, 2 * M_PI))))
                views[view].state = VIEW_REPEATED;
    }
}

#include "analysis/exposure/beam_loss.h"

#include <math.h>

#include "base/order.h"

static float mean_attenuation(const ViewMeasure *view) {
    return view->mean_attenuation;
}

static float contrast(const ViewMeasure *view) {
    return view->mean_attenuation - view->least_attenuation;
}

/* A view is dark if its brightest patches have a small part of what those of the best views have, and the others have
 * lost most of theirs. A sample that covers the detector may itself be much thicker in one direction, so the part is
 * smaller unless the patches are open beam. If no view has 0.5% of the flats' beam, all are dark. */
static void mark_dark_views(const Input *input, ViewMeasure *views, float *scratch) {
    const int count = input->selection.views;
    const bool has_flats = input->references.flat_count > 0;
    const float best = max_float(sound_quantile(views, count, least_attenuation, 0.05F, scratch),
                                 has_flats ? 0 : -INFINITY),
                most = best - logf(best < 0.3F && !beam_is_corrected(input) ? 0.25F : 0.1F),
                most_mean = sound_quantile(views, count, mean_attenuation, 0.05F, scratch) - logf(0.3F);
    const bool all = has_flats && best > -logf(0.005F);
    for (ViewMeasure *view = views; view < views + count; view++)
        if (view->state == VIEW_SOUND &&
            (all || (view->least_attenuation > most && view->mean_attenuation > most_mean)))
            view->state = VIEW_WITHOUT_BEAM;
}

/* The mean attenuation hardly changes from view to view. A step counts if it is six times the usual one, and loses a
 * sixth of the light; two fifths, where the beam's level is corrected anyway. */
static float least_step(const Input *input, const ViewMeasure *views, float *scratch) {
    int steps = 0;
    for (int view = 1; view < input->selection.views; view++)
        if (views[view].state == VIEW_SOUND && views[view - 1].state == VIEW_SOUND && views[view].changed_share > 0)
            scratch[steps++] = fabsf(views[view].mean_attenuation - views[view - 1].mean_attenuation);
    const float deviation = steps >= 5 ? 1.4826F * select_median(scratch, steps) : 0;
    return max_float(6 * deviation, beam_is_corrected(input) ? 0.5F : 0.18F);
}

typedef struct {
    float step;
    float attenuation; /* no view counts as brighter, lest a few bright ones condemn the rest */
    float contrast;    /* a view with less lacks the sample, and is nothing to compare with */
} Limits;

/* Going one way through the scan, marks the views after a step down, until the light returns. The turning sample may
 * add 0.5 a radian to a step. */
static void find_dim_runs(const Input *input, const ViewMeasure *views, int direction, Limits limits, float *dim) {
    const int count = input->selection.views;
    const double *angles = input->selection.angles;
    float last_sound = NAN;
    for (int view = direction > 0 ? 0 : count - 1, before = -1; view >= 0 && view < count; view += direction) {
        if (views[view].state != VIEW_SOUND) continue;
        const float now = views[view].mean_attenuation;
        const float turn = before < 0 ? 0 : (float)fabs(remainder(angles[view] - angles[before], 2 * M_PI));
        if (before >= 0 && now > last_sound + limits.step + 0.5F * turn &&
            now > views[before].mean_attenuation - limits.step)
            dim[view] = 1;
        else
            last_sound = contrast(&views[view]) < limits.contrast ? NAN : max_float(now, limits.attenuation);
        before = view;
    }
}

void mark_views_without_beam(const Input *input, ViewMeasure *views, float *scratch) {
    const int count = input->selection.views;
    mark_dark_views(input, views, scratch);
    const Limits limits = {.step = least_step(input, views, scratch),
                           .attenuation = sound_quantile(views, count, mean_attenuation, 0.05F, scratch),
                           .contrast = min_float(0.25F * sound_quantile(views, count, contrast, 0.5F, scratch), 0.05F)};
    for (int view = 0; view < count; view++) scratch[view] = 0;
    find_dim_runs(input, views, 1, limits, scratch);
    find_dim_runs(input, views, -1, limits, scratch);
    for (int view = 0; view < count; view++)
        if (scratch[view] > 0) views[view].state = VIEW_WITHOUT_BEAM;
}

/* What changes from view to view: the angle, the sample's place on the detector, and the size of its balls. */
#include <math.h>

#include "random.h"

/* From 0 in the first view to 1 in the last. */
static double elapsed(const Sample *sample, int view) {
    return (double)view / max_int(sample->views - 1, 1);
}

double pose_shift(const Sample *sample, int view, Direction direction) {
    const uint32_t bits = mix(stream_key(sample, STREAM_JITTER, view), (int)direction);
    return sample->jitter[direction] * nearly_normal(bits) + sample->drift[direction] * (elapsed(sample, view) - 0.5);
}

Pose pose_in_view(const Sample *sample, int view) {
    const double theta = (sample->reversed ? -1 : 1) * sample_angle_deg(sample, view) * M_PI / 180;
    const double tilt = sample->tilt_deg * M_PI / 180, lean = sample->laminography_deg * M_PI / 180;
    return (Pose){.cosine = cos(theta),
                  .sine = sin(theta),
                  .tilt_cosine = cos(tilt),
                  .tilt_sine = sin(tilt),
                  .lean_cosine = cos(lean),
                  .lean_sine = sin(lean),
                  .center = sample->center + pose_shift(sample, view, ACROSS),
                  .middle_row = (sample->rows - 1) / 2.0 + pose_shift(sample, view, DOWN),
                  .ball_scale = 1 - sample->shrinking * elapsed(sample, view)};
}
